import { nearest } from '../core/nearest.ts';
import { checkEdges } from './edge-rules.ts';
import { featureNamed, isFed, keyOf, readsNumbers, usesVocabulary, type VocabularyFeature } from './features.ts';
import { firstRepeat, INT32_TABLE_SIZE, type Refuse, refuseAt } from './refusal.ts';
import { checkSampler } from './sampler-rules.ts';
import type { Feature, Label, ResolvedSpec, SparseFeature } from './schema.ts';

function checkNumbers(feature: Feature, refuse: Refuse): void {
  const { clip, normalize, fill } = feature;
  if (!readsNumbers(feature) && (clip ?? normalize) !== undefined) {
    refuse([clip ? 'clip' : 'normalize'], 'applies only to numbers. Remove it, or use "buckets" ids.');
  }
  if ((clip?.min ?? -Infinity) > (clip?.max ?? Infinity)) refuse(['clip'], '"min" is above "max". Swap them.');
  if (normalize?.method === 'minmax' && (normalize.min ?? -Infinity) > (normalize.max ?? Infinity)) {
    refuse(['normalize'], '"min" is above "max". Swap them.');
  }
  if (feature.kind === 'dense' && Array.isArray(fill) && fill.length !== feature.width) {
    refuse(['fill'], `has ${fill.length} numbers where "width" is ${feature.width}. Make them agree.`);
  }
}

function checkBuckets(
  feature: SparseFeature,
  boundaries: number[] | undefined,
  isFitted: boolean,
  refuse: Refuse,
): void {
  if ((boundaries !== undefined) === isFitted) refuse(['ids'], 'give either "boundaries" or "quantiles".');
  const fall = boundaries?.findIndex((boundary, at) => at > 0 && boundary <= boundaries[at - 1]) ?? -1;
  if (fall >= 0) refuse(['ids', 'boundaries', fall], 'must be above the one before. Sort them, and drop repeats.');
  if (typeof feature.fill === 'string' && !['mean', 'median', 'error'].includes(feature.fill)) {
    refuse(['fill'], 'must be a number, "mean", "median" or "error" with "buckets" ids.');
  }
}

function checkSharing(spec: ResolvedSpec, feature: VocabularyFeature, refuse: Refuse): void {
  const { method: _, shareWith, ...own } = feature.ids;
  const extra = Object.entries(own).find(([, value]) => value !== undefined)?.[0];
  if (extra) refuse(['ids', extra], `has no effect beside "shareWith". Set it on "${shareWith}".`);
  const visited = new Set<VocabularyFeature>();
  for (let at = feature; at.ids.shareWith !== undefined; ) {
    visited.add(at);
    const wanted = at.ids.shareWith;
    const next = featureNamed(spec, wanted);
    if (next === undefined || !usesVocabulary(next)) {
      const guess = nearest(
        wanted,
        spec.features.filter((other) => usesVocabulary(other) && other !== at).map(({ name }) => name),
      );
      const cure = guess === undefined ? 'Remove it.' : `Did you mean "${guess}"?`;
      refuse(['ids', 'shareWith'], `no feature named "${wanted}" has a vocabulary. ${cure}`);
    }
    if (visited.has(next)) refuse(['ids', 'shareWith'], 'leads in a circle. Let one feature own the vocabulary.');
    at = next;
  }
}

function checkValues({ ids, keyType }: VocabularyFeature, refuse: Refuse): void {
  if (ids.values === undefined) return;
  if (ids.file !== undefined) refuse(['ids'], 'give "values" or "file", not both.');
  if ((ids.minCount ?? 1) !== 1 || ids.maxSize !== undefined) {
    refuse(['ids'], '"minCount" and "maxSize" have no effect beside "values". Remove them.');
  }
  const tokens = Array.isArray(ids.values) ? ids.values : Object.keys(ids.values);
  const keys = tokens.map((token) => keyOf(token, keyType));
  const stray = keys.indexOf(undefined);
  if (stray >= 0) refuse(['ids', 'values'], `"${tokens[stray]}" is not an integer. Use "keyType": "text".`);
  const repeat = firstRepeat(keys);
  if (repeat >= 0) refuse(['ids', 'values'], `the key "${keys[repeat]}" is listed twice. Keep one.`);
}

function checkSparse(spec: ResolvedSpec, feature: SparseFeature, refuse: Refuse): void {
  const { ids, fill } = feature;
  if (feature.columns !== undefined) {
    if (feature.column !== undefined) refuse(['column'], 'give "column" or "columns", not both.');
    if (feature.sequence || feature.weighted) refuse(['columns'], 'a cross is neither a sequence nor weighted.');
    if (ids.method !== 'vocabulary' && ids.method !== 'hash') refuse(['ids'], 'a cross takes "vocabulary" or "hash".');
  }
  if (feature.weighted && [feature.separator, feature.sequence?.delimiter].some((mark) => mark?.includes(':'))) {
    refuse(['weighted'], 'needs the colon for id:weight. Split at another character.');
  }
  if (ids.method === 'buckets') checkBuckets(feature, ids.boundaries, ids.quantiles !== undefined, refuse);
  else if (fill !== undefined && keyOf(fill, feature.keyType) === undefined) {
    refuse(['fill'], 'must be a key: an integer, or text unless "keyType" is "integer". Quote integers past 2^53.');
  }
  const size = ids.method === 'hash' ? ids.buckets : ids.method === 'identity' ? ids.size : undefined;
  if (spec.idType === 'int32' && (size ?? 0) > INT32_TABLE_SIZE) {
    refuse(['ids'], `a table of ${size} rows has ids past int32. Set "idType" to "int64".`);
  }
  if (ids.method === 'identity' && fill !== undefined) {
    const id = keyOf(fill, 'integer');
    const limit = size ?? (spec.idType === 'int32' ? INT32_TABLE_SIZE : 2 ** 63);
    if (!id || BigInt(id) < 0 || BigInt(id) >= limit) refuse(['fill'], `must be an id from 0 and below ${limit}.`);
  }
  if (usesVocabulary(feature)) {
    if (feature.ids.shareWith !== undefined) checkSharing(spec, feature, refuse);
    checkValues(feature, refuse);
  }
}

function checkAligned(spec: ResolvedSpec, feature: Feature, name: string, refuse: Refuse): void {
  const path = ['sequence', 'alignedWith'];
  const other = featureNamed(spec, name);
  if (other?.sequence === undefined || other === feature)
    refuse(path, `"${name}" is no other sequence feature. Name one.`);
  const cutOf = ({ sequence, fill }: Feature): string =>
    `${sequence?.maxLength} ${sequence?.keep} ${fill === undefined}`;
  if (cutOf(feature) !== cutOf(other)) {
    refuse(path, `needs the "maxLength" and "keep" of "${name}", and a "fill" on both or neither. Make them agree.`);
  }
  if (isFed(spec, feature) !== isFed(spec, other))
    refuse(path, `only one of the two is in sampler.features. List both or neither.`);
}

function checkLabel({ value, atLeast, positive, column, type }: Label, refuse: Refuse): void {
  if ([value, atLeast, positive].filter((rule) => rule !== undefined).length > 1) {
    refuse([], 'give only one of "value", "atLeast" and "positive".');
  }
  if (value === undefined) return;
  if (column !== undefined) refuse(['column'], 'a constant label reads no column. Remove one of the two.');
  const fits = {
    float32: Number.isFinite(Math.fround(value)),
    int32: value === (value | 0),
    int64: Number.isSafeInteger(value),
  };
  if (!fits[type]) refuse(['value'], `does not fit ${type}. Change it, or the label's "type".`);
}

/** The rules that tie one key of a spec to another. */
export function checkRules(spec: ResolvedSpec): void {
  if (spec.edges !== undefined) checkEdges(spec, spec.edges);
  else if (spec.features.length === 0) refuseAt('features')([], 'is required. List at least one, or give "edges".');
  for (const list of ['features', 'labels', 'sampleWeights'] as const) {
    const repeat = firstRepeat(spec[list].map(({ name }) => name));
    if (repeat >= 0) refuseAt(list, repeat)(['name'], `"${spec[list][repeat].name}" is used twice. Rename one.`);
  }
  for (const [at, feature] of spec.features.entries()) {
    const refuse = refuseAt('features', at);
    checkNumbers(feature, refuse);
    if (feature.separator !== undefined && feature.separator === feature.sequence?.delimiter) {
      refuse(['separator'], 'is also the delimiter of the steps. Remove it, or use another.');
    }
    if (feature.sequence?.alignedWith) checkAligned(spec, feature, feature.sequence.alignedWith, refuse);
    if (feature.kind === 'sparse') checkSparse(spec, feature, refuse);
  }
  for (const [at, label] of spec.labels.entries()) checkLabel(label, refuseAt('labels', at));
  if (spec.sampler !== undefined) checkSampler(spec, spec.sampler);
}
