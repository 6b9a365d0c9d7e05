import type { BatchDescription } from './arrow.ts';
import type { DeviceResult } from './devices.ts';
import type { Handle } from './handles.ts';
import type { PipelineOptions } from './splits.ts';

/** The random key of the first batch's sampling. `step` goes up by one for each later batch. */
export interface DrawKey {
  drawKey?: number[];
  step?: number;
  /** For the kind `pairs`: each row's input row and item. They must be in range. */
  pairs?: { rows: Uint32Array; items: Uint32Array };
}

export interface BatchSinkOptions {
  batchRows: number;
  /** After this many batches come those of `lastRows`, even empty ones. */
  fullBatches?: number;
  lastRows?: number[];
  countsBadRows?: boolean;
  /** Window w is put in `shuffledOrder([...key, w])`, or the first in `firstOrder`. */
  shuffle?: { windowRows: number; key: number[]; firstWindow?: number; firstOrder?: Uint32Array };
}

export interface BatchCalls {
  openBatchSink(engine: Handle<'engine'>, options: PipelineOptions & BatchSinkOptions & DrawKey): Handle<'pipeline'>;
  /** Gives the layout of what was written; or the size of the buffer to ask again with; or undefined at the end. */
  requestBatch(
    pipeline: Handle<'pipeline'>,
    number: number,
    buffer: Uint8Array,
  ): Promise<Float64Array | number | undefined>;
  /** With no buffer, the batch stays on the device. */
  requestBatch(pipeline: Handle<'pipeline'>, number: number): Promise<DeviceResult | undefined>;
  encodeNow(
    engine: Handle<'engine'>,
    batches: BatchDescription[],
    options: { blockRows: number } & DrawKey,
  ): DeviceResult;
  encodeNow(
    engine: Handle<'engine'>,
    batches: BatchDescription[],
    options: { blockRows: number; skipsBadRows?: boolean } & DrawKey,
    allocate: (sizeBytes: number) => Uint8Array,
  ): Float64Array;
  shuffledOrder(key: number[], count: number): Uint32Array;
  /** Changes V8's count of the memory that lies outside its heap. */
  adjustExternalMemory(changeBytes: number): void;
}
