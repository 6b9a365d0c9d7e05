import type { Handle } from './handles.ts';

/** native/formats/criteo_sample.h describes these. */
export interface CriteoSampleCalls {
  newCriteoSample(options: { rows: number; seed: number; tableTails: readonly number[] }): Handle<'criteoSample'>;
  writeCriteoSample(sample: Handle<'criteoSample'>, text: Uint8Array): number;
}
