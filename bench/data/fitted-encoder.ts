import { join } from 'node:path';
import { fit, type Source, type Spec } from 'serrate';
import { cached } from '../harness/cache.ts';
import type { Settings } from '../settings.ts';

/** The folder of a saved encoder, which the cases of one benchmark share by its name. */
export function fittedEncoder(name: string, spec: Spec, source: Source, settings: Settings): Promise<string> {
  return cached(join(settings.scratch, `${name}.encoder`), async (draft) => {
    const encoder = await fit(spec, source, { device: 'cpu', threads: settings.threads });
    await encoder.save(draft);
    await encoder.close();
  });
}
