import type { Spec } from '../../spec/schema.ts';
import type { Block } from './block.ts';
import type { ImportedFeature } from './feature.ts';
import { absolute, pathsIn } from './paths.ts';

type Sampler = NonNullable<Spec['sampler']>;

export const SAMPLERS = [
  'negative_sampler',
  'negative_sampler_v2',
  'hard_negative_sampler',
  'hard_negative_sampler_v2',
  'tdm_sampler',
];

export interface SamplerSettings {
  features: readonly ImportedFeature[];
  mergeGroups?: boolean;
  project?: string;
}

export function importSampler(block: Block, { features, mergeGroups, project }: SamplerSettings): Sampler {
  const isTdm = block.name === 'tdm_sampler';
  const id = block.required('item_id_field');
  const attributes = block.texts('attr_fields');
  const attributeDelimiter = block.text('attr_delimiter') ?? ':';
  const delimiter = block.text('field_delimiter');
  const evalCount = block.count('num_eval_sample') || undefined;

  const sourceIn = (field: string): string | string[] => {
    const paths = pathsIn(block, field, block.required(field), project).map(absolute);
    return paths.length === 1 ? paths[0] : paths;
  };
  const tableIn = (field: string): { source: string | string[]; input?: { delimiter: string } } => ({
    source: sourceIn(field),
    input: delimiter === undefined ? undefined : { delimiter },
  });
  const itemField = block.name === 'negative_sampler' ? 'input_path' : 'item_input_path';
  const items = { ...tableIn(itemField), attributes, attributeDelimiter };

  const fedColumns = new Set(isTdm ? [id, ...attributes] : attributes);
  const fed = features.filter(({ inputs }) => inputs.some((column) => fedColumns.has(column)));
  const common = { id, features: fed.map(({ spec }) => spec.name) };
  if (features.some(({ inputs, hasSteps }) => hasSteps && inputs.length === 1 && inputs[0] === id)) {
    const cure = 'Remove the sampler, and give the spec one of type "sequence".';
    block.refuse(`negatives for a sequence of candidates have no counterpart. ${cure}`, 'item_id_field');
  } else if (fed.length === 0) block.refuse('no feature reads any of its attr_fields. List their columns there.');

  if (isTdm) {
    // It holds the same tree.
    block.ignore('predict_edge_input_path');
    if (evalCount) block.refuse('num_eval_sample would cut the levels short. Remove it.', 'num_eval_sample');
    return {
      type: 'tdm',
      tree: { ...items, edges: sourceIn('edge_input_path') },
      ...common,
      negativesPerLevel: block.counts('layer_num_sample'),
      keepRatio: block.number('remain_ratio'),
      levelWeights: block.text('probability_type')?.toLowerCase() as 'uniform' | undefined,
    };
  }
  const [hasPositives, isHard] = [block.name.endsWith('_v2'), block.name.startsWith('hard_')];
  // The edges say all that is needed of users, and only a sequence of ids has a delimiter.
  block.ignore(hasPositives || isHard ? 'user_input_path' : 'item_id_delim');
  return {
    type: 'negative',
    items,
    ...common,
    count: block.count('num_sample') ?? 0,
    evalCount,
    exclude: 'batch',
    user: hasPositives || isHard ? block.required('user_id_field') : undefined,
    positives: hasPositives ? tableIn('pos_edge_input_path') : undefined,
    hard: isHard
      ? { edges: tableIn('hard_neg_edge_input_path'), count: block.count('num_hard_sample') ?? 0 }
      : undefined,
    mergeGroups,
  };
}
