import { isDeepStrictEqual } from 'node:util';
import type { Block } from './block.ts';
import type { FeatureSettings, SequenceSettings } from './draft.ts';
import { type ImportedFeature, importFeature, KINDS } from './feature.ts';

const GROUP = 'sequence_feature';
const MEMBERS = Object.keys(KINDS);
const ALL = [...MEMBERS, ...MEMBERS.map((kind) => `sequence_${kind}`), GROUP];

function featuresIn(holder: Block, settings: FeatureSettings, group?: SequenceSettings): ImportedFeature[] {
  if (holder.isEmpty) holder.refuse('it holds no feature. Remove it.');
  const block = holder.oneOf(group ? MEMBERS : ALL);
  if (block === undefined) return [];
  if (block.name !== GROUP) return [importFeature(block, settings, group) ?? []].flat();
  const name = block.required('sequence_name');
  block.title = `${GROUP} ${JSON.stringify(name)}`;
  // Only TorchEasyRec's model server reads it.
  block.ignore('sequence_pk');
  const steps = {
    prefix: `${name}__`,
    delimiter: block.text('sequence_delim') ?? ';',
    maxLength: block.count('sequence_length') || undefined,
  };
  return block.blocks('features').flatMap((member) => featuresIn(member, settings, steps));
}

/** Features of one embedding_name must agree on its size, and those with the same vocabulary hold it once. */
function shareTables(features: readonly ImportedFeature[], notes: string[]): void {
  const sharers = new Map<string, ImportedFeature[]>();
  for (const feature of features)
    if (feature.table) sharers.set(feature.table.name, [...(sharers.get(feature.table.name) ?? []), feature]);
  for (const [name, [owner, ...others]] of sharers) {
    for (const { block, spec, table } of others) {
      if (table?.size !== owner.table?.size && !block.isRefused && !owner.block.isRefused) {
        const cause = `its table has ${table?.size} rows, and ${owner.table?.size} in ${owner.block.title}`;
        block.refuse(`${cause}, which shares it. Make them agree.`, 'embedding_name');
      }
      if (spec.kind !== 'sparse' || owner.spec.kind !== 'sparse' || spec.ids?.method !== 'vocabulary') continue;
      if (isDeepStrictEqual(spec.ids, owner.spec.ids)) spec.ids = { method: 'vocabulary', shareWith: owner.spec.name };
    }
    const names = [owner, ...others].map(({ spec }) => JSON.stringify(spec.name));
    if (others.length > 0) notes.push(`Give ${names.join(', ')} one embedding table, as ${JSON.stringify(name)} was.`);
  }
}

/** In order. `check` sees each as it is alone. */
export function importFeatures(
  config: Block,
  settings: FeatureSettings,
  check: (feature: ImportedFeature) => void,
): ImportedFeature[] {
  const features = config.blocks('feature_configs').flatMap((holder) => featuresIn(holder, settings));
  if (!config.has('feature_configs')) config.refuse('it has no feature_configs. Give a whole pipeline config.');
  const names = new Set<string>();
  for (const feature of features) {
    const { block, spec } = feature;
    if (names.size === names.add(spec.name).size) block.refuse('an earlier feature has this name. Rename one.');
    if (!block.isRefused) check(feature);
  }
  shareTables(features, settings.notes);
  return features;
}
