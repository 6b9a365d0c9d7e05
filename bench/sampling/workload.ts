import { join } from 'node:path';
import { fit, type Spec } from 'serrate';
import type { Input, Inputs } from '../criteo/workload.ts';
import { cached } from '../harness/cache.ts';
import type { Settings } from '../settings.ts';

export interface SamplingWorkload extends Inputs {
  /** The path of the items, or of the tree's nodes. */
  table: string;
  /** The folder of Serrate's encoder, which holds the encoded table. */
  encoder: string;
  batchSize: number;
  /** Negatives for each batch, or under TDM for each row and level. */
  negatives: number;
  /** What rows/s counts: the input rows and the sampled ones. */
  outputRows: number;
}

/** Enough for several batches on every thread. */
export const WARM_UP_BATCHES = 8;

export function fittedEncoder(name: string, spec: Spec, input: Input, settings: Settings): Promise<string> {
  return cached(join(settings.scratch, `${name}.encoder`), async (draft) => {
    const fitted = await fit(spec, input.path, { device: 'cpu', threads: settings.threads });
    await fitted.save(draft);
    fitted.close();
  });
}
