// What data_config says of the input's columns.
import type { Spec } from '../../spec/schema.ts';
import type { Block } from './block.ts';
import type { Field } from './text-format.ts';

const DATASETS = ['OdpsDataset', 'OdpsDatasetV1', 'ParquetDataset', 'CsvDataset', 'KafkaDataset'];

/** Each declared column, in order, with its type where that is given. */
function declaredColumns(data: Block): [name: string, type?: string][] {
  const blocks = data.blocks('input_fields');
  const fields = blocks.map((field): [string, string?] => [field.required('input_name'), field.word('input_type')]);
  const pairs = (data.text('input_fields_str') ?? '').split(';').filter((pair) => pair.trim() !== '');
  return pairs.length > 0
    ? pairs.map((pair) => pair.split(':').map((part) => part.trim()) as [string, string?])
    : fields;
}

/** The labels that the model learns with an l2_loss. A loss outside any tower is for the first label. */
function regressionLabels(fields: readonly Field[], label: string | undefined): string[] {
  const own = fields.find(({ name }) => name === 'label_name')?.value;
  const current = own && 'text' in own ? own.text : label;
  return fields.flatMap(({ name, value }) =>
    name === 'l2_loss' ? (current ?? []) : 'fields' in value ? regressionLabels(value.fields, current) : [],
  );
}

function inputOf(data: Block, columns: string[]): Spec['input'] {
  const dataset = data.choice('dataset_type', DATASETS);
  const [delimiter, hasHeader] = [data.text('delimiter') ?? ',', data.flag('with_header')];
  if (dataset === 'KafkaDataset') data.refuse('Serrate does not read Kafka. Use files or tables.', 'dataset_type');
  if (dataset !== 'CsvDataset') return undefined;
  if (!hasHeader && columns.length === 0)
    data.refuse('nothing names the columns of the CSV files. Add input_fields, or with_header: true.', 'dataset_type');
  return { format: 'text', delimiter, columns: hasHeader ? undefined : columns };
}

/** `config` is the whole of it, and `groups` are the prefixes of its sequence groups. */
export function importColumns(
  data: Block,
  config: readonly Field[],
  groups: readonly string[],
): Pick<Spec, 'input' | 'labels' | 'sampleWeights'> {
  const types = new Map(declaredColumns(data).map(([name, type]) => [name, type]));
  const names = data.texts('label_fields');
  const regressed = regressionLabels(config, names[0]);
  // In TorchEasyRec a label has its column's type, which a config seldom states.
  const labels = names.map((name) => {
    const type = types.get(name)?.toUpperCase() ?? (regressed.includes(name) ? 'FLOAT' : 'INT64');
    if (/^(?:ARRAY|MAP)/.test(type) || groups.some((prefix) => name.startsWith(prefix))) {
      const cure = 'Make it a sequence_raw_feature.';
      data.refuse(`the label ${JSON.stringify(name)} is a list, and a label is one number. ${cure}`, 'label_fields');
    }
    return { name, type: /^(?:FLOAT|DOUBLE)$/.test(type) ? 'float32' : 'int64' } as const;
  });
  const weights = data.texts('sample_weight_fields');
  return { input: inputOf(data, [...types.keys()]), labels, sampleWeights: weights.length > 0 ? weights : undefined };
}
