import { z } from 'zod';
import type { Case } from '../case.ts';
import { casesSchema } from './cases-schema.ts';
import { readJson } from './read-json.ts';
import type { Report } from './report.ts';

/** A rate at or below this share of the baseline's fails the run. */
const DROPPED_SHARE = 0.9;

const earlierSchema = z.object({
  machine: z.object({ gpus: z.array(z.object({ name: z.string() })), isGpuSimulated: z.boolean().default(false) }),
  settings: z.object({ rows: z.number(), seed: z.number(), threads: z.number(), device: z.string() }),
  cases: casesSchema,
});

type Run = z.output<typeof earlierSchema>;

/** Serrate's median rows/s, by case and entrant. An entrant's other rates are multiples of that. */
export type Rates = Map<string, number>;

export interface Change {
  name: string;
  /** Absent where the baseline has no such rate. */
  ratio?: number;
  hasDropped: boolean;
}

const nameOf = (caseName: string, entrant: string): string => `${caseName}: ${entrant}`;

function ratesOf({ cases }: Run): Rates {
  return new Map(
    cases.flatMap(({ name, results }) =>
      results.filter(({ peer }) => !peer).map((result) => [nameOf(name, result.entrant), result.rowsPerSecond.median]),
    ),
  );
}

/** What must be alike for two runs' rates to be compared. The count of runs changes only how steady they are. */
function conditionsOf({ settings: { rows, seed, threads, device }, machine }: Run): Record<string, string | number> {
  const gpu = machine.isGpuSimulated ? 'simulated' : machine.gpus[0]?.name;
  return {
    '--rows': rows,
    '--seed': seed,
    '--threads': threads,
    '--device': device,
    GPU: device === 'cuda' ? gpu : 'none',
  };
}

/** Throws unless the file can be compared with the run that is about to start. */
export async function readBaseline(path: string, report: Report, chosen: Case[]): Promise<Rates> {
  const refusal = (reason: string) =>
    new Error(`The baseline ${path} ${reason}. Give the JSON of a run like this one.`);
  const earlier = await readJson(path, earlierSchema, 'a report of this benchmark', refusal);

  const now = conditionsOf(report);
  for (const [name, value] of Object.entries(conditionsOf(earlier))) {
    if (value !== now[name]) throw refusal(`has ${name} ${value}, and this run has ${now[name]}`);
  }
  const rates = ratesOf(earlier);
  if (!chosen.some(({ name, entrants }) => entrants.some((entrant) => rates.has(nameOf(name, entrant.name))))) {
    throw refusal("has none of this run's cases");
  }
  return rates;
}

export function changesSince(baseline: Rates, report: Report): Change[] {
  return [...ratesOf(report)].map(([name, rate]) => {
    const earlier = baseline.get(name);
    if (earlier === undefined) return { name, hasDropped: false };
    return { name, ratio: rate / earlier, hasDropped: rate <= DROPPED_SHARE * earlier };
  });
}
