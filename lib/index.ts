export type { DeviceArray, DeviceBatch } from './batch/device.ts';
export type { Batch, Features } from './batch/types.ts';
export { SerrateError } from './core/error.ts';
export { type Diagnosis, doctor } from './jobs/doctor.ts';
export { createEncoder } from './jobs/encoder/create.ts';
export type { Encoder } from './jobs/encoder/encoder.ts';
export type { Inspection } from './jobs/encoder/inspect.ts';
export { exportRecordIo, type RecordIoOptions } from './jobs/export/recordio.ts';
export { exportTfRecord, type TfRecordOptions } from './jobs/export/tfrecord.ts';
export { fit } from './jobs/fit/fit.ts';
export { fitShard } from './jobs/fit/fit-shard.ts';
export { merge } from './jobs/fit/merge.ts';
export { buildHistories, type Histories } from './jobs/histories/build-histories.ts';
export type { HistoryOptions } from './jobs/histories/options.ts';
export { type InferOptions, inferSpec } from './jobs/infer/infer.ts';
export type { Loader } from './jobs/loader/loader.ts';
export { openWriter } from './jobs/open-writer.ts';
export type {
  BatchesOptions,
  EncodeOptions,
  EncoderOptions,
  FitOptions,
  FitShardOptions,
  MergeOptions,
  ProfileOptions,
} from './jobs/options.ts';
export type { Progress } from './jobs/pipeline/run.ts';
export type { Profile } from './jobs/profile/types.ts';
export { loadEncoder } from './jobs/store/load.ts';
export { buildTree, type TreeOptions } from './jobs/tree/build-tree.ts';
export { type RetrieveOptions, retrieve } from './jobs/tree/retrieve.ts';
export type { LoaderState } from './plan/shards/state.ts';
export type { WriterOptions } from './sinks/options.ts';
export type { Writer, Written } from './sinks/writer.ts';
export type { InputOptions } from './spec/input-schema.ts';
export { presets } from './spec/presets.ts';
export type { Spec } from './spec/schema.ts';
export type { CustomSource, Source } from './spec/source.ts';
