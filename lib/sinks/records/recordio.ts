import type { OutputPlan } from '../../addon/graph.ts';
import type { Records } from '../../addon/records.ts';
import { returnBuffer } from '../../batch/buffers.ts';
import { fieldsOf } from '../../batch/fields.ts';
import { type BatchShape, shapeOf } from '../../batch/layout.ts';
import type { Batch } from '../../batch/types.ts';
import { SerrateError } from '../../core/error.ts';
import type { FormatWriter, Store, WholeBatch } from '../format-writer.ts';
import { recordBytesNow } from './records.ts';

/** A feature's positions in the vector. */
export interface VectorPart {
  name: string;
  offset: number;
  size: number;
}

const isFeature = ({ role }: OutputPlan): boolean => role === 'dense' || role === 'sparse';

function refuse(cause: string): never {
  throw new SerrateError('BAD_OPTION', `RecordIO ${cause}`);
}

/** Throws unless a row is one vector and at most one label. */
export function checkVectorShape({ outputs, sampling }: BatchShape): void {
  const labels = outputs.filter(({ role }) => role === 'label');
  const stray = labels.find(({ samplerRole }, at) => at > 0 || samplerRole !== 'label');
  const steps = outputs.find(({ role, isSequence }) => role === 'dense' && isSequence);
  if (sampling?.kind !== undefined) refuse('holds no sampled rows or edges. Use mode "predict", or another format.');
  if (stray) refuse(`holds one label and no weights, so "${stray.name}" would be lost. Remove it from the spec.`);
  if (steps)
    refuse(`has a fixed place for each feature, and "${steps.name}" is a dense sequence. Remove it from the spec.`);
}

export function vectorPartsOf({ outputs }: BatchShape): VectorPart[] {
  let offset = 0;
  return outputs.filter(isFeature).map(({ name, role, width = 1, tableSize }) => {
    const size = role === 'dense' ? width : tableSize;
    if (size === undefined) refuse(`needs the size of the table of "${name}". Give its ids a "size".`);
    offset += size;
    if (!Number.isSafeInteger(offset))
      throw new SerrateError(
        'LIMIT',
        `with "${name}" the vector has over 2^53 positions. Use "vocabulary" or "hash" ids.`,
      );
    return { name, offset: offset - size, size };
  });
}

export function vectorsOf(batch: Batch, shape: BatchShape, parts: VectorPart[]): Records {
  const fields = fieldsOf(batch, shape);
  const features = fields
    .filter(({ output }) => isFeature(output))
    .map((field, at) => ({ ...field, size: parts[at].size }));
  const label = fields.find(({ output }) => !isFeature(output));
  return { format: 'recordio', fields: features, label, firstRow: 0, endRow: batch.rows };
}

export function recordIoWriter(store: Store): FormatWriter<WholeBatch> {
  return {
    async write({ batch, kept }) {
      const shape =
        shapeOf(batch) ?? refuse("needs a batch's table sizes, which a copy has lost. Write the batch itself.");
      if (kept !== undefined) refuse('has no place for kept or extra columns. Leave them out.');
      checkVectorShape(shape);
      const bytes = recordBytesNow(vectorsOf(batch, shape, vectorPartsOf(shape)));
      await store([bytes]);
      returnBuffer(bytes.buffer as ArrayBuffer);
    },
    finish: async () => {},
  };
}
