import { isUtf8 } from 'node:buffer';
import { addon } from '../../addon/addon.ts';
import { callNative } from '../../addon/errors.ts';
import { SerrateError } from '../../core/error.ts';
import { type Model, tableSizeOf, vocabularyOf } from '../../plan/model.ts';
import { findFeature } from '../../plan/plan.ts';
import { usesVocabulary } from '../../spec/features.ts';
import { keysOf } from './vocabularies.ts';

/** Text, or the bytes of a key that is not UTF-8. */
export type Key = string | Uint8Array | null;

export function showKey(bytes: Buffer): string | Uint8Array {
  return isUtf8(bytes) ? bytes.toString() : Uint8Array.from(bytes);
}

export function decode(model: Model, name: string, ids: ArrayLike<number | bigint>): Key[] {
  const feature = findFeature(model.spec, name);
  if (feature.kind === 'dense' || feature.ids.method === 'hash' || feature.ids.method === 'buckets') {
    throw new SerrateError(
      'BAD_OPTION',
      `feature "${name}" keeps no keys. Only "vocabulary" and "identity" ids decode.`,
    );
  }
  if (typeof ids !== 'object' || typeof ids?.length !== 'number') {
    throw new SerrateError('BAD_OPTION', 'decode takes an array of ids. Wrap a single one in brackets.');
  }
  const size = tableSizeOf(model, feature) ?? 2 ** 63;
  const checked = BigInt64Array.from(Array.from(ids), (id) => {
    if ((typeof id === 'bigint' || Number.isSafeInteger(id)) && id >= 0 && id < size) return BigInt(id);
    throw new SerrateError(
      'BAD_OPTION',
      `${id} is no id of feature "${name}". Pass integers from 0 and below ${size}.`,
    );
  });
  if (!usesVocabulary(feature)) return Array.from(checked, String);
  const entries = callNative(() => addon().findEntries(vocabularyOf(model, feature).handle, checked));
  return keysOf(entries).map((key, at) => (entries.ids[at] < 0 ? null : showKey(key)));
}
