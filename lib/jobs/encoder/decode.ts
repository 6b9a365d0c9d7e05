import { addon } from '../../addon/addon.ts';
import { callNative } from '../../addon/errors.ts';
import { SerrateError } from '../../core/error.ts';
import { type Model, tableSizeOf, vocabularyOf } from '../../plan/model.ts';
import { findFeature } from '../../plan/plan.ts';
import { usesVocabulary } from '../../spec/features.ts';

/** Text, or the bytes of a key that is not UTF-8. */
export type Key = string | Uint8Array | null;

export function decode(model: Model, name: string, ids: ArrayLike<number | bigint>): Key[] {
  const feature = findFeature(model.spec, name);
  if (feature.kind === 'dense' || !['vocabulary', 'identity'].includes(feature.ids.method)) {
    throw new SerrateError(
      'BAD_OPTION',
      `feature "${name}" keeps no keys. Only "vocabulary" and "identity" ids decode.`,
    );
  }
  if (typeof ids !== 'object' || typeof ids?.length !== 'number') {
    throw new SerrateError('BAD_OPTION', 'decode takes an array of ids. Wrap a single one in brackets.');
  }
  const size = tableSizeOf(model, feature) ?? 2 ** 63;
  const vocabulary = usesVocabulary(feature) ? vocabularyOf(model, feature).handle : undefined;
  const list = ArrayBuffer.isView(ids) ? ids : Array.from(ids);
  const keys = callNative(() => addon().decodeIds(list, { vocabulary, size }));
  if (typeof keys !== 'number') return keys;
  const message = `${list[keys]} is no id of feature "${name}". Pass integers from 0 and below ${size}.`;
  throw new SerrateError('BAD_OPTION', message);
}
