import { addon } from '../../addon/addon.ts';
import type { EncodingOperator } from '../../ops/operators.ts';
import type { Output } from '../../plan/outputs.ts';

/** An output that takes missing and unknown values, with what it would otherwise refuse. */
export interface LenientOutput {
  output: Output;
  refusesMissing: boolean;
  refusesUnknown: boolean;
  /** For an `identity` of a stated size. */
  knownIds?: number;
}

/** A fill that the rule cannot refuse, unless it refuses every number. */
function harmlessFill({ numbers: { normalize } }: EncodingOperator & { op: 'dense' }): number {
  if (normalize.method === 'log') return 1 + 2 * Math.abs(normalize.offset);
  return (normalize.method === 'zscore' ? normalize.mean : normalize.method === 'minmax' ? normalize.min : 1) ?? 1;
}

export function lenient(given: Output): LenientOutput {
  const encoder = given.encoder as EncodingOperator;
  // An unknown relation gets the id after the last, which chooses no table.
  const output = { ...given, relations: given.relations && [...given.relations, 0] };
  if (encoder.op === 'dense') {
    const refusesMissing = encoder.numbers.fills.length === 0;
    if (refusesMissing)
      output.encoder = { ...encoder, numbers: { ...encoder.numbers, fills: [harmlessFill(encoder)] } };
    return { output, refusesMissing, refusesUnknown: false };
  }
  if (encoder.op !== 'lookup' && encoder.op !== 'identity' && encoder.op !== 'hash' && encoder.op !== 'buckets')
    return { output, refusesMissing: false, refusesUnknown: false };

  const refusesMissing = encoder.refusesMissing === true;
  // A sequence would still refuse a missing step.
  const ids = { ...encoder, refusesMissing: false, isSequence: encoder.isSequence && !refusesMissing };
  if (ids.op === 'lookup' && ids.unknownIds === 0) {
    const firstUnknownId = addon().describeVocabulary(ids.vocabulary).largestId + 1;
    output.encoder = { ...ids, unknownIds: 1, firstUnknownId };
    return { output, refusesMissing, refusesUnknown: true };
  }
  if (ids.op === 'identity' && given.tableSize !== undefined) {
    output.encoder = { ...ids, type: 'int64', size: 2 ** 63 };
    return { output: { ...output, type: 'int64' }, refusesMissing, refusesUnknown: true, knownIds: ids.size };
  }
  return { output: { ...output, encoder: ids }, refusesMissing, refusesUnknown: false };
}
