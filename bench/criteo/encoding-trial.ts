import type { Table } from 'apache-arrow';
import { loadEncoder } from 'serrate';
import type { Trial } from '../case.ts';
import type { Settings } from '../settings.ts';
import { digestBatches } from './batch-digest.ts';
import type { EncodingWorkload } from './workload.ts';

interface Options {
  /** Whether each batch is handed back at once, or left to the garbage collector. */
  release: boolean;
  /** Reads an input into memory, untimed. Without it the encoder reads the file. */
  load?(path: string): Promise<Table>;
}

/** Serrate turning the workload into batches of the default size, with an encoder loaded from disk. */
export async function encodingTrial(
  workload: Omit<EncodingWorkload, 'training'>,
  settings: Settings,
  options: Options,
): Promise<Trial> {
  const { input, warmUp } = workload;
  const encoder = await loadEncoder(workload.encoder, { device: settings.device, threads: settings.threads });
  const open = async (path: string) => (await options.load?.(path)) ?? path;
  const source = await open(input.path);

  async function drain(from: string | Table): Promise<number> {
    let rows = 0;
    for await (const batch of encoder.batches(from)) {
      rows += batch.rows;
      if (options.release) batch.release();
    }
    return rows;
  }

  return {
    rows: input.rows,
    bytes: input.bytes,
    warmUp: async () => drain(await open(warmUp.path)),
    run: () => drain(source),
    device: () => encoder.device,
    digest: () => digestBatches(encoder.batches(source)),
  };
}
