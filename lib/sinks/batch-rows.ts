import { type Data, Vector } from 'apache-arrow';
import { listsOf, type Numbers, numbersData } from '../arrow/lists.ts';
import { shapeOf } from '../batch/layout.ts';
import type { Batch, Features } from '../batch/types.ts';
import { SerrateError } from '../core/error.ts';
import type { Column } from './column.ts';
import { requirePlainRows } from './given-batch.ts';

/** How a sparse feature is written. */
interface Form {
  isScalar: boolean;
  isWeighted: boolean;
}

type Named = [name: string, data: Data];

function widened(values: Float32Array, width: number): Data {
  const data = numbersData(values);
  return width === 1 ? data : listsOf(data, new Int32Array(values.length / width).fill(width));
}

function denseColumns({ rows, dense }: Features): Named[] {
  const rowWidth = dense.lengthPerKey.reduce((sum, width) => sum + width, 0);
  let first = 0;
  return dense.keys.map((name, key) => {
    const width = dense.lengthPerKey[key];
    const values = new Float32Array(rows * width);
    for (let row = 0; row < rows; row++) {
      for (let at = 0; at < width; at++) values[row * width + at] = dense.values[row * rowWidth + first + at];
    }
    first += width;
    return [name, widened(values, width)];
  });
}

function denseSequenceColumns({ sequences }: Features): Named[] {
  return Object.entries(sequences).flatMap(([name, sequence]): Named[] =>
    sequence.kind === 'dense' ? [[name, listsOf(widened(sequence.values, sequence.width), sequence.steps)]] : [],
  );
}

/** A cloned batch has lost its plan, so it gets the form that fits any feature. */
function formOf(batch: Batch, group: Features, name: string, lengths: Int32Array): Form {
  const plan = shapeOf(batch)?.outputs.find((output) => output.role === 'sparse' && output.name === name);
  if (plan === undefined) return { isScalar: false, isWeighted: group.sparse.weights !== undefined };
  const { mayBeScalar = false, isWeighted = false } = plan;
  return { isScalar: mayBeScalar && lengths.every((length) => length === 1), isWeighted };
}

function requireOneIdEach(lengths: Int32Array, column: string): void {
  const other = lengths.find((length) => length !== 1);
  if (other === undefined) return;
  const message = `a row has ${other} ids, but each row of the first batch had one, so the column holds no lists. Give the feature a "separator" to have it written as lists.`;
  throw new SerrateError('BAD_DATA', message, { column });
}

/** Turns batches into flat tables, with a column for each feature. Columns may borrow the batch's memory. */
export class BatchRows {
  readonly #forms = new Map<string, Form>();
  /** A batch with no rows cannot tell, so it follows the one before. */
  #hasItemColumns: boolean | undefined;

  /** A kept column that shares its name with an encoded one, as an input often does, is named apart. */
  columnsOf(batch: Batch, kept: readonly Column[]): Column[] {
    requirePlainRows(batch);
    const groups = this.#groupsOf(batch);
    const labels = [...Object.entries(batch.labels), ...Object.entries(batch.sampleWeights)];
    const encoded = [
      ...groups.flatMap(denseColumns),
      ...groups.flatMap(denseSequenceColumns),
      ...groups.flatMap((group) => group.sparse.keys.flatMap((_, key) => this.#sparseColumns(batch, group, key))),
      ...labels.map(([name, values]): Named => [name, numbersData(values)]),
    ];
    const taken = new Set(encoded.map(([name]) => name));
    return [
      ...encoded.map(([name, data]) => ({ name, vector: new Vector([data]) })),
      ...kept.map(({ name, vector }) => ({ name: taken.has(name) ? `${name}_raw` : name, vector })),
    ];
  }

  /** The `items` of a sequence sampler that does not sample have no rows, and give no columns. */
  #groupsOf(batch: Batch): Features[] {
    const { rows, items } = batch;
    if (rows > 0 || this.#hasItemColumns === undefined) this.#hasItemColumns = items?.rows === rows;
    return items !== undefined && this.#hasItemColumns ? [batch, items] : [batch];
  }

  #sparseColumns(batch: Batch, group: Features, key: number): Named[] {
    const { keys, stride, values, weights, offsetPerKey } = group.sparse;
    const name = keys[key];
    const lengths = group.sparse.lengths.subarray(key * stride, (key + 1) * stride);
    const form = this.#forms.get(name) ?? formOf(batch, group, name, lengths);
    this.#forms.set(name, form);
    if (form.isScalar) requireOneIdEach(lengths, name);

    const sequence = group.sequences[name];
    const nest = (all: Numbers): Data => {
      const own = numbersData(all.subarray(offsetPerKey[key], offsetPerKey[key + 1]));
      if (sequence?.kind === 'sparse' && sequence.stepLengths !== undefined)
        return listsOf(listsOf(own, sequence.stepLengths), sequence.steps);
      return form.isScalar ? own : listsOf(own, lengths);
    };
    const ids: Named = [name, nest(values)];
    return form.isWeighted
      ? [ids, [`${name}_weights`, nest(weights ?? new Float32Array(values.length).fill(1))]]
      : [ids];
  }
}
