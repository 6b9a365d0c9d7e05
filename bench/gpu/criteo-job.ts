import type { EncodingWorkload } from '../criteo/workload.ts';
import { readArrowParts } from '../data/arrow-parts.ts';
import type { Job } from './trial.ts';

/** A step of a large trainer, and one of the GPU's blocks. */
export const BATCH_SIZE = 65_536;

export async function criteoJob({ encoder, input }: EncodingWorkload, features?: string[]): Promise<Job> {
  return {
    encoder,
    table: await readArrowParts(input.path),
    bytes: input.bytes,
    options: { batchSize: BATCH_SIZE, features, mode: features && 'predict' },
    outputRows: (rows) => rows,
  };
}
