import type { OutputPlan } from '../addon/types.ts';
import { reclaimBuffer, takeBuffer } from './buffers.ts';
import type { Batch, Sequence, SparseFeatures } from './types.ts';

/** The outputs of a plan: features, then labels, then sample weights, then what is kept. */
export interface BatchShape {
  outputs: readonly OutputPlan[];
  idType: 'int32' | 'int64';
  sampleWeightCount: number;
}

export interface KeptArrays {
  bytes: Uint8Array;
  sizes?: Int32Array;
}

/** Where native/binding/batches.cc puts each number. A place takes two: its offset in bytes, or -1, and its count. */
const AT = { sizeBytes: 0, sourceRows: 1, rows: 2, dense: 3, ids: 5, weights: 7, lengths: 9, offsets: 11, outputs: 13 };
const OF_OUTPUT = { values: 0, steps: 2, stepLengths: 4, size: 6 };

const ARRAYS = { float32: Float32Array, int32: Int32Array, int64: BigInt64Array };

const shapes = new WeakMap<Batch, BatchShape>();

/** Undefined for a copy of a batch. */
export function shapeOf(batch: Batch): BatchShape | undefined {
  return shapes.get(batch);
}

export function sizeBytesOf(layout: Float64Array): number {
  return layout[AT.sizeBytes];
}

/** With the bad rows that were skipped. */
export function sourceRowsOf(layout: Float64Array): number {
  return layout[AT.sourceRows];
}

/** Where each row has one id a key, most trainers never read these, so they are made on demand. */
function defineUnitLengths(sparse: object, slots: number, buffers: ArrayBuffer[]): void {
  const define = (name: string, length: number, fill: (array: Int32Array) => void): void => {
    let array: Int32Array | undefined;
    const get = (): Int32Array => {
      if (array !== undefined) return array;
      const isReleased = buffers.length === 0;
      if (isReleased) return new Int32Array(0);
      const buffer = takeBuffer(length * Int32Array.BYTES_PER_ELEMENT);
      buffers.push(buffer);
      array = new Int32Array(buffer, 0, length);
      fill(array);
      return array;
    };
    Object.defineProperty(sparse, name, { enumerable: true, configurable: true, get });
  };
  define('lengths', slots, (array) => array.fill(1));
  define('offsets', slots + 1, (array) => {
    for (let slot = 0; slot <= slots; slot++) array[slot] = slot;
  });
}

/** Puts views over a buffer that the addon has written. */
export function batchOf(shape: BatchShape, layout: Float64Array, buffer: ArrayBuffer): Batch {
  const { outputs, idType, sampleWeightCount } = shape;
  const has = (at: number): boolean => layout[at] >= 0;
  const view = <T>(type: new (buffer: ArrayBuffer, offset: number, length: number) => T, at: number): T =>
    new type(buffer, layout[at], layout[at + 1]);

  const rows = layout[AT.rows];
  const dense = { keys: [] as string[], lengthPerKey: [] as number[], values: view(Float32Array, AT.dense) };
  const sparse = {
    keys: [] as string[],
    stride: rows,
    values: view<SparseFeatures['values']>(ARRAYS[idType], AT.ids),
    lengthPerKey: [] as number[],
    offsetPerKey: [0],
  };
  const sequences: [string, Sequence][] = [];
  const labels: [string, Batch['labels'][string]][] = [];
  let ids = 0;
  for (const [index, { name, role, type, isSequence, width = 1 }] of outputs.entries()) {
    const at = AT.outputs + index * OF_OUTPUT.size;
    if (role === 'kept' || type === 'bytes') continue;
    if (role === 'label') {
      labels.push([name, view<Batch['labels'][string]>(ARRAYS[type], at)]);
    } else if (role === 'sparse') {
      ids += layout[at + 1];
      sparse.keys.push(name);
      sparse.lengthPerKey.push(layout[at + 1]);
      sparse.offsetPerKey.push(ids);
    } else if (!isSequence) {
      dense.keys.push(name);
      dense.lengthPerKey.push(width);
    }
    if (!isSequence) continue;
    const steps = view(Int32Array, at + OF_OUTPUT.steps);
    const stepLengths = has(at + OF_OUTPUT.stepLengths) && {
      stepLengths: view(Int32Array, at + OF_OUTPUT.stepLengths),
    };
    sequences.push([
      name,
      role === 'dense'
        ? { kind: 'dense', steps, width, values: view(Float32Array, at) }
        : { kind: 'sparse', steps, ...stepLengths },
    ]);
  }

  const buffers = [buffer];
  if (has(AT.weights)) Object.assign(sparse, { weights: view(Float32Array, AT.weights) });
  if (has(AT.lengths))
    Object.assign(sparse, { lengths: view(Int32Array, AT.lengths), offsets: view(Int32Array, AT.offsets) });
  else defineUnitLengths(sparse, ids, buffers);

  const sampleWeights = labels.splice(labels.length - sampleWeightCount);
  const batch = {
    rows,
    dense,
    sparse,
    sequences: Object.fromEntries(sequences),
    labels: Object.fromEntries(labels),
    sampleWeights: Object.fromEntries(sampleWeights),
  };
  // Not enumerable, so that a batch can be posted to a worker.
  const whole = Object.defineProperty(batch, 'release', {
    value: () => buffers.splice(0).forEach(reclaimBuffer),
  }) as Batch;
  shapes.set(whole, shape);
  return whole;
}

/** For each kept output in order: its bytes, and for text the size of each cell. They are views of the buffer. */
export function keptArraysOf({ outputs }: BatchShape, layout: Float64Array, buffer: ArrayBuffer): KeptArrays[] {
  return outputs.flatMap(({ role, type }, index) => {
    const at = AT.outputs + index * OF_OUTPUT.size;
    if (role !== 'kept') return [];
    const bytes = new Uint8Array(
      buffer,
      layout[at],
      layout[at + 1] * (type === 'bytes' ? 1 : ARRAYS[type].BYTES_PER_ELEMENT),
    );
    const steps = at + OF_OUTPUT.steps;
    return [{ bytes, sizes: type === 'bytes' ? new Int32Array(buffer, layout[steps], layout[steps + 1]) : undefined }];
  });
}
