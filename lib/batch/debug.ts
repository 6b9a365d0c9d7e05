import { type Data, Utf8 } from 'apache-arrow';
import { addon } from '../addon/addon.ts';
import type { DebugFeature } from '../addon/arrow.ts';
import { callNative } from '../addon/errors.ts';
import { dataOf } from '../arrow/decode.ts';
import { fieldsOf } from './fields.ts';
import { type BatchShape, inputRowsOf } from './layout.ts';
import type { Batch } from './types.ts';

/** Each row as TorchEasyRec dumps it: `tags:7,8 | price:1.5 | history:4;6`. Sampled item rows are left out. */
export function debugText(batch: Batch, shape: BatchShape): Data {
  const { hasInputItems, mergesGroups } = shape.sampling ?? {};
  const outputs = shape.outputs.filter(
    ({ role, group }) => (role === 'dense' || role === 'sparse') && (group === undefined || hasInputItems),
  );
  const features = fieldsOf(batch, { ...shape, outputs }).map(({ output, ...field }): DebugFeature => {
    const { name, group, isSequence, stepDelimiter } = output;
    return { ...(isSequence && ((group && batch.items) ?? batch).sequences[name]), ...field, stepDelimiter };
  });
  const rows = mergesGroups ? inputRowsOf(batch) : batch.rows;
  return dataOf(
    new Utf8(),
    callNative(() => addon().debugText(features, rows)),
  );
}
