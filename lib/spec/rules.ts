import { nearest } from '../core/nearest.ts';
import type { Refuse } from '../ops/common.ts';
import { checkIds } from '../ops/ids.ts';
import { keyOf } from '../ops/keys.ts';
import { checkLabel } from '../ops/labels.ts';
import { checkNumbers } from '../ops/numbers.ts';
import { Columns } from './derived.ts';
import { checkEdges } from './edge-rules.ts';
import { featureNamed, isFed, readsNumbers, usesVocabulary, type VocabularyFeature } from './features.ts';
import { firstRepeat, refuseAt } from './refusal.ts';
import { checkSampler } from './sampler-rules.ts';
import type { Feature, ResolvedSpec, SparseFeature } from './schema.ts';
import { checkStatistic } from './statistic-rules.ts';

function checkNumberKeys(feature: Feature, refuse: Refuse): void {
  const { clip, normalize, fill } = feature;
  if (!readsNumbers(feature) && (clip ?? normalize) !== undefined) {
    refuse([clip ? 'clip' : 'normalize'], 'applies only to numbers. Remove it, or use "buckets" ids.');
  }
  checkNumbers(feature, refuse);
  if (feature.kind === 'dense' && Array.isArray(fill) && fill.length !== feature.width) {
    refuse(['fill'], `has ${fill.length} numbers where "width" is ${feature.width}. Make them agree.`);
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

function checkCross(feature: Feature, refuse: Refuse): void {
  if (feature.column !== undefined) refuse(['column'], 'give "column" or "columns", not both.');
  if (feature.sequence || (feature.kind === 'sparse' && feature.weighted))
    refuse(['columns'], 'a cross is neither a sequence nor weighted.');
}

function checkSparse(spec: ResolvedSpec, feature: SparseFeature, refuse: Refuse): void {
  const { ids } = feature;
  if (feature.columns && !feature.statistic && ids.method !== 'vocabulary' && ids.method !== 'hash')
    refuse(['ids'], 'a cross takes "vocabulary" or "hash".');
  if (feature.weighted && [feature.separator, feature.sequence?.delimiter].some((mark) => mark?.includes(':'))) {
    refuse(['weighted'], 'needs the colon for id:weight. Split at another character.');
  }
  checkIds(feature, spec.idType, refuse);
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

/** The rules that tie one key of a spec to another. */
export function checkRules(spec: ResolvedSpec): void {
  const columns = new Columns(spec);
  for (const name of Object.keys(spec.derive ?? {})) columns.operandOf(name);
  if (spec.edges !== undefined) checkEdges(spec, spec.edges);
  else if (spec.features.length === 0) refuseAt('features')([], 'is required. List at least one, or give "edges".');
  for (const list of ['features', 'labels', 'sampleWeights'] as const) {
    const repeat = firstRepeat(spec[list].map(({ name }) => name));
    if (repeat >= 0) refuseAt(list, repeat)(['name'], `"${spec[list][repeat].name}" is used twice. Rename one.`);
  }
  for (const [at, feature] of spec.features.entries()) {
    const refuse = refuseAt('features', at);
    checkStatistic(spec, feature, refuse);
    checkNumberKeys(feature, refuse);
    if (feature.columns !== undefined) checkCross(feature, refuse);
    if (feature.separator !== undefined && feature.separator === feature.sequence?.delimiter) {
      refuse(['separator'], 'is also the delimiter of the steps. Remove it, or use another.');
    }
    if (feature.sequence?.alignedWith) checkAligned(spec, feature, feature.sequence.alignedWith, refuse);
    if (feature.kind === 'sparse') checkSparse(spec, feature, refuse);
  }
  for (const [at, label] of spec.labels.entries()) checkLabel(label, refuseAt('labels', at));
  if (spec.sampler !== undefined) checkSampler(spec, spec.sampler);
}
