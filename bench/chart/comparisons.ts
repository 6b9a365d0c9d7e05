import { z } from 'zod';
import { casesSchema } from '../report/cases-schema.ts';

/** The cases that are drawn, in order, with their titles. */
const TITLES = {
  text: 'Text to batches',
  arrow: 'Arrow to batches',
  fit: 'Fitting vocabularies',
  tdm: 'TDM sampling',
  negatives: 'Negative sampling',
};

export const CHART_RUN = `npm run bench -- --only ${Object.keys(TITLES).join(',')} --peers`;

export const reportSchema = z.object({
  machine: z.object({ processor: z.string() }),
  settings: z.object({ rows: z.number(), threads: z.number(), runs: z.number(), device: z.literal('cpu') }),
  cases: casesSchema,
});

export type ChartedReport = z.output<typeof reportSchema>;

/** Serrate beside the fastest peer of one case, in median rows/s. */
export interface Comparison {
  title: string;
  rate: number;
  peer: string;
  peerRate: number;
}

export function comparisonsIn({ cases }: ChartedReport): Comparison[] {
  return Object.entries(TITLES).map(([name, title]) => {
    const results = cases.find((each) => each.name === name)?.results ?? [];
    const own = results.find(({ entrant }) => entrant === 'serrate');
    const [fastest] = results
      .filter(({ peer }) => peer)
      .sort((a, b) => b.rowsPerSecond.median - a.rowsPerSecond.median);
    if (!own || !fastest) throw new Error(`The report lacks ${name} beside a peer. Run "${CHART_RUN}".`);
    const peer = Object.keys(fastest.versions ?? {}).join(' and ') || fastest.entrant;
    return { title, rate: own.rowsPerSecond.median, peer, peerRate: fastest.rowsPerSecond.median };
  });
}
