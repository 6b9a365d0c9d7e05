export type { DeviceArray, DeviceBatch } from './batch/device.ts';
export type { Batch, Features } from './batch/types.ts';
export { type Diagnosis, doctor } from './doctor.ts';
export { createEncoder } from './encoder/create.ts';
export type { Encoder } from './encoder/encoder.ts';
export { fit } from './encoder/fit/fit.ts';
export { fitShard } from './encoder/fit/fit-shard.ts';
export { merge } from './encoder/fit/merge.ts';
export type { Inspection } from './encoder/inspect.ts';
export { loadEncoder } from './encoder/load.ts';
export type {
  BatchesOptions,
  EncodeOptions,
  EncoderOptions,
  FitOptions,
  FitShardOptions,
  MergeOptions,
} from './encoder/options.ts';
export { SerrateError } from './error.ts';
export { exportRecordIo, type RecordIoOptions } from './export/recordio.ts';
export { exportTfRecord, type TfRecordOptions } from './export/tfrecord.ts';
export type { CustomSource } from './formats/custom.ts';
export type { Loader } from './loader/loader.ts';
export type { Progress } from './loader/run.ts';
export type { Source } from './loader/source.ts';
export type { LoaderState } from './loader/state.ts';
export { buildTree, type TreeOptions } from './sampling/tree/build-tree.ts';
export { type RetrieveOptions, retrieve } from './sampling/tree/retrieve.ts';
export { type InferOptions, inferSpec } from './spec/infer/infer.ts';
export type { InputOptions } from './spec/input-schema.ts';
export { presets } from './spec/presets.ts';
export type { Spec } from './spec/schema.ts';
export { openWriter } from './writer/open.ts';
export type { WriterOptions } from './writer/options.ts';
export type { Writer, Written } from './writer/writer.ts';
