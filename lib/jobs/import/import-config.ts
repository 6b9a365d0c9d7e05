import { SerrateError } from '../../core/error.ts';
import { resolveSpec } from '../../spec/resolve.ts';
import type { Spec } from '../../spec/schema.ts';
import { Block } from './block.ts';
import type { HashFunction } from './bucketizer.ts';
import { importColumns } from './columns.ts';
import type { FeatureSettings, Mode } from './draft.ts';
import type { ImportedFeature } from './feature.ts';
import { importFeatures } from './features.ts';
import { importPasses, type Pass } from './passes.ts';
import { PROJECT_MARK } from './paths.ts';
import { importSampler, SAMPLERS } from './sampler.ts';
import { parseTextFormat } from './text-format.ts';

export interface ImportOptions {
  hash: HashFunction;
  /** Replaces `{PROJECT}` in paths. */
  project?: string;
}

export interface ImportedJob {
  spec: Spec;
  passes: Pass[];
  /** MaxCompute's. */
  quota?: string;
  /** What the user should know, a line each. */
  notes: string[];
}

const MODEL_FIELDS = ['model_dir', 'model_config', 'train_config', 'eval_config', 'export_config', 'item_input_path'];
/** These change how fast batches come, and not what they hold. */
const SPEED_FIELDS = ['num_workers', 'pin_memory', 'fg_threads', 'in_order', 'odps_data_compression'];

function modeOf(data: Block): Mode {
  const mode = data.choice('fg_mode', ['FG_NONE', 'FG_NORMAL', 'FG_DAG', 'FG_BUCKETIZE']) ?? 'FG_NONE';
  // The older field overrules it.
  const isEncoded = data.flag('fg_encoded');
  if (isEncoded === undefined) return mode;
  return isEncoded ? 'FG_NONE' : data.count('fg_threads') === 0 ? 'FG_NORMAL' : 'FG_DAG';
}

function specOf(features: readonly ImportedFeature[]): Spec {
  const derived = features.flatMap(({ spec, expression }) => (expression ? [[spec.column, expression]] : []));
  return {
    idType: 'int64',
    derive: derived.length > 0 ? Object.fromEntries(derived) : undefined,
    features: features.map(({ spec }) => spec),
  };
}

/** Validates the spec, and records any error on the feature that it names, or else on the block that `blame` gives. */
function validate(spec: Spec, features: readonly ImportedFeature[], blame: (path: string) => Block): void {
  try {
    resolveSpec(spec);
  } catch (error) {
    if (!(error instanceof SerrateError)) throw error;
    const place = /^spec\.features\[(\d+)\]/.exec(error.message)?.[1];
    const block = place === undefined ? blame(error.message) : features[Number(place)].block;
    block.refuse(`the spec would not be valid. ${error.message.replace(/^spec\.(features\[\d+\][.:] ?)?/, '')}`);
  }
}

/** Converts a TorchEasyRec pipeline config. One error lists everything in it that cannot be converted. */
export function importConfig(bytes: Buffer, file: string, { hash, project }: ImportOptions): ImportedJob {
  const fields = parseTextFormat(bytes, file);
  const config = new Block('the config', 1, fields);
  const data = config.block('data_config');
  config.ignore(...MODEL_FIELDS);
  data.ignore(...SPEED_FIELDS);

  const notes: string[] = [];
  const encodedSeparator = data.text('fg_encoded_multival_sep') || '\x03';
  const settings: FeatureSettings = { mode: modeOf(data), encodedSeparator, hash, outputs: new Map(), notes };
  const features = importFeatures(config, settings, (one) => validate(specOf([one]), [one], () => one.block));
  const groups = features.flatMap(({ group }) => group ?? []);
  const mergeGroups = data.flag('force_base_data_group') || undefined;
  const sampler = data.oneOf(SAMPLERS);
  if (data.flag('enable_hstu'))
    data.refuse(
      'enable_hstu is not converted. Remove it and the sampler, and give the spec a "sequence" sampler.',
      'enable_hstu',
    );
  const probability = data.number('sample_mask_prob');
  const negativeProbability = data.number('negative_sample_mask_prob');
  const spec: Spec = {
    ...importColumns(data, fields, groups),
    ...specOf(features),
    sampler: sampler && importSampler(sampler, { features, mergeGroups, project }),
    mask: probability || negativeProbability ? { probability, negativeProbability } : undefined,
  };
  const passes = importPasses(config, data, project);
  const quota = data.text('odps_data_quota_name');

  if (config.problems().length === 0)
    validate(spec, features, (path) => (path.startsWith('spec.sampler') && sampler) || data);
  const problems = config.problems().sort((a, b) => a.line - b.line);
  if (problems.length > 0) {
    const lines = problems.map(({ line, message }) => `\n  line ${line}, ${message}`);
    throw new SerrateError('BAD_SPEC', `it cannot be imported as it is.${lines.join('')}`, { file });
  }
  if (JSON.stringify([passes, spec.sampler]).includes(PROJECT_MARK))
    notes.push(`The paths hold ${PROJECT_MARK}. Give --project to replace it.`);
  if (quota === '') notes.push('The quota has no name, so Serrate takes STORAGE_API_QUOTA_NAME, or pay-as-you-go.');
  return { spec, passes, quota, notes };
}
