import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Case, NodeEntrant, Trial } from '../case.ts';
import { encodingTrial } from '../criteo/encoding-trial.ts';
import { parquetInput } from '../criteo/parquet-file.ts';
import { encodingWorkload, inputsAs, textInput } from '../criteo/workload.ts';
import type { FittedInputs } from '../data/input.ts';
import { boundOn } from '../target.ts';
import { orderedTrial } from './shuffle.ts';

type Workload = Record<'text' | 'parquet', FittedInputs>;

/** A timer of this period samples the loop. Each sample is the whole time between two ticks, so it includes this. */
const TICK_MS = 1;
const NS_PER_MS = 1e6;
const P99 = 'ms of delay at the 99th percentile';

/** Adds the figures of the event loop during the run. */
export function withDelays(trial: Trial): Trial {
  const delays = monitorEventLoopDelay({ resolution: TICK_MS });
  // The first tick has no sample, and a loop that is blocked to the end shows it only at the next.
  const tick = async (): Promise<void> => {
    for (const { count } = delays; delays.count === count; ) await sleep(TICK_MS);
  };
  return {
    ...trial,
    async run() {
      delays.enable();
      await tick();
      const rows = await trial.run();
      await tick();
      delays.disable();
      return rows;
    },
    digest: undefined,
    finish: async () => ({ [P99]: delays.percentile(99) / NS_PER_MS, 'ms of delay at most': delays.max / NS_PER_MS }),
  };
}

const loaders: NodeEntrant<Workload>[] = [
  { name: 'text', setUp: ({ text }, settings) => encodingTrial(text, settings).then(withDelays) },
  {
    name: 'text without release',
    setUp: ({ text }, settings) => encodingTrial(text, settings, { release: false }).then(withDelays),
  },
  { name: 'shuffled text', setUp: ({ text }, settings) => orderedTrial(text, settings, 'train').then(withDelays) },
  { name: 'parquet', setUp: ({ parquet }, settings) => encodingTrial(parquet, settings).then(withDelays) },
];

export const eventLoopCase: Case<Workload> = {
  name: 'event-loop',
  summary: `the time between the ticks of a ${TICK_MS} ms timer while a loader runs at full speed`,
  async prepare(settings) {
    const text = await encodingWorkload(textInput, settings);
    return { text, parquet: { ...text, ...(await inputsAs(parquetInput, settings)) } };
  },
  entrants: loaders,
  targets: loaders.map(({ name }) =>
    boundOn(
      name,
      { claim: `99th percentile of the delay under ${name}`, bound: 'at most', required: 10, unit: 'ms' },
      ({ figures }) => figures[P99].median,
    ),
  ),
};
