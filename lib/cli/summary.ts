import type { Batch, Encoder, Features, Loader, Written } from '../index.ts';
import { describeLeftOut, describeSpeed, formatCount, pluralize } from './format.ts';

const SHOWN_VALUES = 5;
const OTHER_ARRAYS = [
  'itemProbabilities',
  'hardNegativeIndices',
  'accidentalHits',
  'targetsPerRow',
  'relations',
  'negativeEdges',
] as const;

/** A kind, and its text. */
type Line = string[];

function describeArray(values: Float32Array | Int32Array | BigInt64Array): string {
  const type = values instanceof Float32Array ? 'float32' : values instanceof Int32Array ? 'int32' : 'int64';
  const shown = [...values.subarray(0, SHOWN_VALUES)].map((value) =>
    type === 'float32' ? Number(Number(value).toPrecision(4)) : value,
  );
  return `${formatCount(values.length)} ${type} [${[...shown, ...(values.length > SHOWN_VALUES ? ['...'] : [])].join(', ')}]`;
}

function groupLines({ dense, sparse, sequences }: Features): Line[] {
  return [
    ...(dense.keys.length > 0
      ? [['dense', `${pluralize(dense.keys.length, 'feature')}, ${describeArray(dense.values)}`]]
      : []),
    ...(sparse.keys.length > 0
      ? [['sparse', `${pluralize(sparse.keys.length, 'feature')}, ${describeArray(sparse.values)}`]]
      : []),
    ...Object.entries(sequences).map(([name, { steps }]) => ['steps', `${name}, ${describeArray(steps)}`]),
  ];
}

function section(title: string, rows: number, lines: Line[]): string[] {
  return [`${title}: ${pluralize(rows, 'row')}`, ...lines.map(([kind, text]) => `  ${kind.padEnd(7)}${text}`)];
}

export function describeFirstBatch(batch: Batch): string {
  const { rows, labels, sampleWeights, kept, items } = batch;
  const lines = [
    ...groupLines(batch),
    ...Object.entries(labels).map(([name, values]) => ['label', `${name}, ${describeArray(values)}`]),
    ...Object.entries(sampleWeights).map(([name, values]) => ['weight', `${name}, ${describeArray(values)}`]),
    ...(kept === undefined ? [] : [['kept', kept.schema.names.join(', ')]]),
    ...OTHER_ARRAYS.flatMap((name) => (batch[name] ? [['also', `${name}, ${describeArray(batch[name])}`]] : [])),
  ];
  const itemLines = items === undefined ? [] : section('Its items', items.rows, groupLines(items));
  return [...section('First batch', rows, lines), ...itemLines].join('\n');
}

export function describeRun({ stats }: Loader, { device }: Encoder, startMs: number): string {
  const { rows, batches, badRows, filteredRows, droppedRows } = stats;
  return [
    `Encoded ${pluralize(rows, 'row')} into ${pluralize(batches, 'batch', 'batches')} on ${device} ${describeSpeed(rows, startMs)}.`,
    ...describeLeftOut({ filteredRows, badRows }),
    ...(droppedRows > 0 ? [`Rows dropped from the remainder: ${formatCount(droppedRows)}.`] : []),
  ].join(' ');
}

export function describeWritten({ files, rows, escapedCells }: Written): string[] {
  const escaped = `Cells escaped so that no spreadsheet runs them: ${formatCount(escapedCells)}. --no-escape-formulas leaves them as they are.`;
  return [
    ...files.map((file) => `Wrote ${pluralize(rows, 'row')} to ${file}.`),
    ...(escapedCells > 0 ? [escaped] : []),
  ];
}
