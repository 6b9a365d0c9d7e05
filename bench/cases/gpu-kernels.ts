import { type Data, makeData, RecordBatch, type Table, Utf8, type Vector } from 'apache-arrow';
import { addon } from '../../lib/addon/addon.ts';
import { runtimeOf } from '../../lib/jobs/encoder/encoder.ts';
import { loadEncoder } from '../../lib/jobs/store/load.ts';
import { BatchDescriber } from '../../lib/sources/arrow/description.ts';
import type { Case, Trial } from '../case.ts';
import { ID_COLUMNS } from '../criteo/record-batches.ts';
import { arrowInput, type EncodingWorkload, encodingWorkload } from '../criteo/workload.ts';
import { ARROW, BATCH_SIZE, criteoJob } from '../gpu/criteo-cases.ts';
import { gpuBesideCpu, type Job, ON_GPU, passesFor } from '../gpu/trial.ts';
import type { Settings } from '../settings.ts';
import { boundOn } from '../target.ts';

/** Its 300 MB outgrow a GPU's cache, and a launch costs nothing beside it. */
const BLOCK_ROWS = 2 ** 20;

/** The chunks of a utf8 column with no nulls, as one. */
function joined({ data, length }: Vector<Utf8>): Data {
  const valueOffsets = new Int32Array(length + 1);
  let row = 0;
  const pieces = data.map(({ values, valueOffsets: own, length: rows }) => {
    for (let at = 0; at < rows; at++, row++) valueOffsets[row + 1] = valueOffsets[row] + own[at + 1] - own[at];
    return values.subarray(own[0], own[rows]);
  });
  return makeData({ type: new Utf8(), length, nullCount: 0, valueOffsets, data: Buffer.concat(pieces) });
}

/** Only the library's own modules reach an engine, so the encoder is loaded through them. */
async function kernelsAlone(
  { encoder, source }: Job<Table>,
  _trial: Trial,
  settings: Settings,
): Promise<Partial<Trial>> {
  const first = source.slice(0, BLOCK_ROWS);
  const block = new RecordBatch(
    Object.fromEntries(ID_COLUMNS.map((name) => [name, joined(first.getChild(name) as Vector)])),
  );
  const runtime = runtimeOf(await loadEncoder(encoder, { device: 'cuda', threads: settings.threads }));
  const plan = runtime.planFor({ mode: 'predict', features: ID_COLUMNS, output: 'device' });
  const { engine } = runtime.engineFor(plan);
  const description = new BatchDescriber(plan.inputs, [], 'now').describe(block);
  const time = (runs: number): number => addon().timeKernels(engine, description, runs);

  const passes = passesFor(time(1), settings);
  let seconds: number;
  return {
    rows: passes * block.numRows,
    bytes: passes * block.data.byteLength,
    async run() {
      seconds = time(passes);
      return undefined;
    },
    seconds: () => seconds,
    device: () => runtime.device,
  };
}

async function sparseJob(workload: EncodingWorkload): Promise<Job<Table>> {
  const job = await criteoJob(ARROW, workload);
  return {
    ...job,
    bytes: job.source.select(ID_COLUMNS).data.reduce((sum, { byteLength }) => sum + byteLength, 0),
    options: [{ batchSize: BATCH_SIZE, features: ID_COLUMNS, mode: 'predict' }],
  };
}

export const gpuKernelsCase: Case<EncodingWorkload> = {
  name: 'gpu-kernels',
  summary: `${ID_COLUMNS.length} lookups a row: the GPU's kernels alone on rows that it holds, and the CPU's whole way to batches`,
  prepare: (settings) => encodingWorkload(arrowInput, settings),
  entrants: gpuBesideCpu(sparseJob, kernelsAlone),
  targets: [
    boundOn(
      ON_GPU,
      { claim: 'speed of the kernels', bound: 'at least', required: 4, unit: 'G lookups/s' },
      ({ rowsPerSecond }) => (rowsPerSecond.median * ID_COLUMNS.length) / 1e9,
    ),
  ],
};
