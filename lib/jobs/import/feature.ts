import type { Block } from './block.ts';
import { bucketizerOf } from './bucketizer.ts';
import type { Converted, Draft, FeatureSettings, SequenceSettings } from './draft.ts';
import { encodedFeature } from './encoded-feature.ts';
import { generatedFeature } from './generated-feature.ts';
import { ENCODE_BEFOREHAND, GROUP_SEPARATOR, ORIGINS } from './origins.ts';

export interface ImportedFeature extends Converted {
  block: Block;
  hasSteps: boolean;
  /** The prefix of its sequence group. */
  group?: string;
  table?: { name: string; size?: number };
}

/** Each kind, with the fields that say how it is generated. They mean nothing where the input has it generated. */
export const KINDS: Record<string, string[]> = {
  id_feature: [],
  raw_feature: [],
  combo_feature: [],
  lookup_feature: ['map', 'key', 'combiner', 'need_discrete', 'need_key', 'value_separator'],
  expr_feature: ['variables', 'fill_missing'],
  match_feature: ['nested_map', 'pkey', 'skey', 'need_discrete', 'show_pkey', 'show_skey'],
  overlap_feature: ['query', 'title', 'method'],
  tokenize_feature: ['vocab_file', 'asset_dir', 'text_normalizer', 'tokenizer_type'],
  custom_feature: ['operator_name', 'operator_lib_file', 'operator_params', 'is_op_thread_safe'],
  kv_dot_product: ['query', 'document', 'kv_delimiter'],
  bool_mask_feature: [],
  combine_feature: ['value_map', 'combiner'],
};

const MODEL_FIELDS = [
  ...['embedding_name', 'embedding_dim', 'embedding_constraints', 'pooling', 'init_fn'],
  ...['trainable', 'data_type', 'autodis', 'mlp'],
];
/** These have no effect in some modes or places. The last only makes TorchEasyRec faster. */
const NOT_ALWAYS_READ = [
  'fg_encoded_default_value',
  'sequence_length',
  'sequence_delim',
  'sequence_fields',
  'fg_value_type',
];
const KEY_KINDS = ['id_feature', 'combo_feature', 'tokenize_feature', 'bool_mask_feature'];

/** Undefined for a feature that is not in the batch, or cannot be. `group` is its sequence group's. */
export function importFeature(
  block: Block,
  settings: FeatureSettings,
  group?: SequenceSettings,
): ImportedFeature | undefined {
  const { mode } = settings;
  const kind = block.name.replace(/^sequence_/, '');
  const name = (group?.prefix ?? '') + block.required('feature_name');
  block.title = `${block.name} ${JSON.stringify(name)}`;
  block.ignore(...MODEL_FIELDS, ...NOT_ALWAYS_READ);
  const isGenerated = mode === 'FG_DAG' || mode === 'FG_NORMAL';
  const isStub = block.flag('stub_type');
  const isRefused = isGenerated ? ORIGINS[kind] === undefined : mode === 'FG_BUCKETIZE' && kind === 'tokenize_feature';
  if (isRefused) block.refuse(`this kind has no counterpart. ${ENCODE_BEFOREHAND}`);
  if (isRefused || (isStub && !isGenerated)) return void block.ignoreTheRest();
  if (!isGenerated) block.ignore('expression', 'normalizer', ...KINDS[kind]);

  const own = {
    delimiter: block.text('sequence_delim') ?? ';',
    maxLength: block.count('sequence_length') || undefined,
  };
  const steps = group ?? (kind === block.name ? undefined : { ...own, prefix: '' });
  const isKeyKind = KEY_KINDS.includes(kind);
  // A sequence always has a default.
  const rawDefault =
    (block.text('default_value') ?? (isKeyKind || kind === 'combine_feature' ? '' : '0')) || (steps ? '0' : '');
  const bucketizer = kind === 'tokenize_feature' ? {} : bucketizerOf(block, rawDefault, settings.hash);
  if (isKeyKind && bucketizer === undefined && !isStub)
    block.refuse('nothing gives it ids. Add hash_bucket_size, num_buckets or a vocabulary.');
  const draft: Draft = {
    ...settings,
    block,
    kind,
    name,
    steps,
    rawDefault,
    bucketizer,
    separator: block.text('separator') || GROUP_SEPARATOR,
    valueDim: block.count('value_dim') ?? (isKeyKind && steps === undefined ? 0 : 1),
    hasKeys: bucketizer === undefined ? isKeyKind : bucketizer.ids?.method !== 'buckets',
  };
  const { spec, ...converted } = mode === 'FG_NONE' ? encodedFeature(draft) : generatedFeature(draft);
  const flags = { weighted: block.flag('weighted') || undefined, maskable: block.flag('use_mask') || undefined };
  if (isStub) return undefined;
  return {
    ...converted,
    block,
    spec: JSON.parse(JSON.stringify({ ...spec, ...flags })),
    hasSteps: steps !== undefined,
    group: group?.prefix,
    table: bucketizer && { name: block.text('embedding_name') || `${name}_emb`, size: bucketizer.size },
  };
}
