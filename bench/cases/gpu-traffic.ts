// What the GPU is asked to do, as the simulated driver counts it. No clock is involved, so it needs no GPU.
import { join } from 'node:path';
import { type BatchesOptions, loadEncoder, presets } from 'serrate';
import type { Case, Figures, NodeEntrant } from '../case.ts';
import { fittedEncoder } from '../data/fitted-encoder.ts';
import type { Input } from '../data/input.ts';
import { ARROW, TEXT } from '../gpu/criteo-cases.ts';
import { drainRows } from '../harness/drain.ts';
import { readTraffic, useTestAddonIfSimulating } from '../harness/test-addon.ts';
import { SIMULATED } from '../settings.ts';
import { boundOn, type Target } from '../target.ts';

const FORMS = { text: TEXT, Arrow: ARROW };
type FormName = keyof typeof FORMS;

interface Workload extends Record<FormName, Input> {
  encoder: string;
}

/** Four shuffle windows, whatever `--rows` is. A pass's first and last blocks are short, and weigh more in fewer. */
const ROWS = 524_288;
const PER_ROWS = 65_536;

const SENT = 'bytes sent over the size of the input';
const WAITS = `waits for each ${PER_ROWS} rows`;
const LAUNCHES = `launches for each ${PER_ROWS} rows`;
const ALLOCATIONS = 'allocations once warm';

function entrantFor(form: FormName, mode: 'eval' | 'train'): NodeEntrant<Workload> {
  return {
    name: `${form} ${mode === 'train' ? 'in train' : 'in file order'}`,
    async setUp(workload, { scratch }) {
      process.env.SERRATE_TEST_GPU = SIMULATED;
      useTestAddonIfSimulating();
      const { path, rows, bytes } = workload[form];
      const source = await FORMS[form].open(path);
      // With more threads, how the rows fall into blocks would depend on their timing.
      const encoder = await loadEncoder(workload.encoder, { device: 'cuda', threads: 1 });
      const options: BatchesOptions = { mode, output: 'device', index: join(scratch, 'gpu-traffic.index') };
      const pass = (): Promise<number> => drainRows(encoder.batches(source, options));
      let figures: Figures;
      return {
        rows,
        bytes,
        // A pass holds a block or two more when its consumer is late. Beside loaders that have stalled, the pools come to
        // have room for that.
        async warmUp() {
          const stalled = [encoder.batches(source, options), encoder.batches(source, options)];
          for (const loader of stalled) (await loader[Symbol.asyncIterator]().next()).value.release();
          await pass();
          await pass();
          for (const loader of stalled) await loader.close();
        },
        async run() {
          const [before, delivered, after] = [readTraffic(), await pass(), readTraffic()];
          figures = {
            [SENT]: (after.sentBytes - before.sentBytes) / bytes,
            [WAITS]: ((after.waits - before.waits) * PER_ROWS) / rows,
            [LAUNCHES]: ((after.launches - before.launches) * PER_ROWS) / rows,
            [ALLOCATIONS]: after.allocations - before.allocations,
          };
          return delivered;
        },
        device: () => encoder.device,
        finish: async () => figures,
      };
    },
  };
}

function targetsOf({ name }: NodeEntrant<Workload>, mostSent: number): Target[] {
  const limits = { [SENT]: mostSent, [WAITS]: 2, [LAUNCHES]: 40, [ALLOCATIONS]: 0 };
  return Object.entries(limits).map(([figure, required]) =>
    boundOn(
      name,
      {
        claim: `${name}: ${figure}`,
        bound: 'at most',
        required,
        unit: figure === SENT ? undefined : '',
        isCount: true,
      },
      ({ figures }) => figures[figure].max,
    ),
  );
}

const [ofText, ofArrow] = (['text', 'Arrow'] as const).map((form) => [
  entrantFor(form, 'eval'),
  entrantFor(form, 'train'),
]);

export const gpuTrafficCase: Case<Workload> = {
  name: 'gpu-traffic',
  summary: 'Criteo to device batches on a SIMULATED GPU, whose counts hold for a real one and whose speed does not',
  runs: 1,
  async prepare(settings) {
    const text = await TEXT.make(ROWS, settings);
    const encoder = await fittedEncoder('gpu-traffic', presets.criteo(), text.path, settings);
    return { encoder, text, Arrow: await ARROW.make(ROWS, settings) };
  },
  entrants: [...ofText, ...ofArrow],
  targets: [
    ...ofText.flatMap((entrant) => targetsOf(entrant, 1.05)),
    ...ofArrow.flatMap((entrant) => targetsOf(entrant, 1)),
  ],
};
