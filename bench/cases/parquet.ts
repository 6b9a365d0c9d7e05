import { existsSync } from 'node:fs';
import type { Case } from '../case.ts';
import { encodingTrial } from '../criteo/encoding-trial.ts';
import { parquetInput } from '../criteo/parquet-file.ts';
import { arrowInput, type EncodingWorkload, encodingWorkload, inputsAs } from '../criteo/workload.ts';
import { readArrowParts as load } from '../data/arrow-parts.ts';
import type { Input, Inputs } from '../data/input.ts';
import { timesFastestPeer } from '../target.ts';

interface ParquetWorkload extends EncodingWorkload {
  /** The same rows, already decoded. */
  arrow: Inputs;
}

/** Within dist/. The second is where earlier commits have it, for `--against`. */
const READER_PATHS = ['sources/source.js', 'loader/source.js'];

/** The public API always encodes, so this takes the reader from the built package. */
async function decode({ path }: Input, threads: number): Promise<number> {
  const built = READER_PATHS.map((file) => new URL(file, import.meta.resolve('serrate'))).filter(existsSync)[0];
  const { openSource }: typeof import('../../lib/sources/source.ts') = await import(built.href);
  const [part] = await openSource(path, { input: {}, featureColumns: [], labelColumns: [], threads });
  const splits = part.read({ inputs: part.columns ?? [] }).values();
  let rows = 0;
  async function drain(): Promise<void> {
    for (const split of splits) for await (const piece of split.data?.() ?? []) if ('rows' in piece) rows += piece.rows;
  }
  await Promise.all(Array.from({ length: threads }, drain));
  return rows;
}

export const parquetCase: Case<ParquetWorkload> = {
  name: 'parquet',
  summary: "one Parquet file to batches, beside the two halves of Serrate's work; GB/s counts stored bytes",
  prepare: async (settings) => ({
    ...(await encodingWorkload(parquetInput, settings)),
    arrow: await inputsAs(arrowInput, settings),
  }),
  entrants: [
    { name: 'serrate', setUp: (workload, settings) => encodingTrial(workload, settings) },
    {
      name: 'decoding alone',
      setUp: async ({ input, warmUp }, { threads }) => ({
        rows: input.rows,
        bytes: input.bytes,
        warmUp: () => decode(warmUp, threads),
        run: () => decode(input, threads),
      }),
    },
    {
      name: 'encoding alone',
      setUp: async ({ arrow, encoder, input }, settings) => ({
        ...(await encodingTrial({ ...arrow, encoder }, settings, { load })),
        bytes: input.bytes,
      }),
    },
    { name: 'pyarrow', peer: true, python: 'criteo_parquet:encode_parquet' },
  ],
  targets: [timesFastestPeer('serrate', { required: 0.8 })],
};
