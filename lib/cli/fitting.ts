// What the commands that make an encoder share.

import { type Encoder, type FitOptions, fit, type Source, type Spec } from '../index.ts';
import { stageEncoderFolder } from '../jobs/store/save.ts';
import { describeSpeed, pluralize } from './format.ts';
import { withProgress } from './progress.ts';

/** Checks that the folder can be written, so that hours of fitting do not end in a refusal to save. */
export async function checkEncoderOutput(path: string, overwrite = false): Promise<void> {
  await (await stageEncoderFolder(path, overwrite)).abort();
}

export function describeTables({ tableSizes }: Encoder): string {
  const sizes = Object.values(tableSizes);
  const ids = sizes.reduce((total, size) => total + size, 0);
  return `${pluralize(sizes.length, 'table holds', 'tables hold')} ${pluralize(ids, 'id')}`;
}

export async function fitAndReport(spec: Spec, inputs: Source, options: FitOptions): Promise<Encoder> {
  const startMs = performance.now();
  let rows = 0;
  const encoder = await withProgress('Fitting', (show) =>
    fit(spec, inputs, {
      ...options,
      onProgress(progress) {
        rows = progress.rows;
        show(progress);
      },
    }),
  );
  console.error(`Fitted on ${pluralize(rows, 'row')} ${describeSpeed(rows, startMs)}; ${describeTables(encoder)}.`);
  return encoder;
}
