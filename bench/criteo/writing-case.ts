import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadEncoder, openWriter } from 'serrate';
import type { Case, Trial } from '../case.ts';
import { answerOf } from '../harness/command.ts';
import { pythonCommand } from '../harness/python.ts';
import type { Settings } from '../settings.ts';
import { timesFastestPeer } from '../target.ts';
import { type EncodingWorkload, encodingWorkload, textInput } from './workload.ts';

type Format = 'parquet' | 'csv';

const PEERS_SCRIPT = fileURLToPath(new URL('../peers/criteo_writing.py', import.meta.url));
/** pyarrow, the fastest peer of the case `text`, encodes for each library that writes. */
const PEERS = ['pyarrow+polars', 'pyarrow+duckdb', 'pyarrow'];

async function writingTrial(format: Format, workload: EncodingWorkload, settings: Settings): Promise<Trial> {
  const { input, warmUp } = workload;
  const { device, threads, scratch, peers } = settings;
  const encoder = await loadEncoder(workload.encoder, { device, threads });
  const out = join(scratch, `written.${format}`);
  await rm(out, { force: true });

  async function write(source: string): Promise<number> {
    const writer = await openWriter(out, { threads, overwrite: true });
    for await (const batch of encoder.batches(source)) {
      await writer.write(batch);
      batch.release();
    }
    return (await writer.close()).rows;
  }

  return {
    rows: input.rows,
    bytes: input.bytes,
    warmUp: () => write(warmUp.path).then(() => rm(out)),
    run: () => write(input.path),
    device: () => encoder.device,
    digest: peers
      ? async () => answerOf(pythonCommand([PEERS_SCRIPT], settings), { out }, 'pyarrow did not read it back')
      : undefined,
    async finish() {
      const { size } = await stat(out);
      await rm(out);
      return { 'MiB written': size / 2 ** 20 };
    },
  };
}

export function writingCase(format: Format, summary: string, required: number): Case<EncodingWorkload> {
  return {
    name: `to-${format}`,
    summary,
    prepare: (settings) => encodingWorkload(textInput, settings),
    entrants: [
      { name: 'serrate', setUp: (workload, settings) => writingTrial(format, workload, settings) },
      ...PEERS.map((name) => ({ name, peer: true as const, python: `criteo_writing:to_${format}` })),
    ],
    targets: [timesFastestPeer('serrate', { required, goal: 5 })],
  };
}
