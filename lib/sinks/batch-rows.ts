import type { Data } from 'apache-arrow';
import { evenListsOf, listsOf, type Numbers, numbersData } from '../arrow/lists.ts';
import { hasOneIdEach } from '../batch/fields.ts';
import { listLevelsOf, shapeOf } from '../batch/layout.ts';
import type { Batch, Features } from '../batch/types.ts';
import { SerrateError } from '../core/error.ts';
import type { Column } from './column.ts';
import { requirePlainRows } from './given-batch.ts';

/** How a sparse feature is written. */
interface Form {
  /** Of lists around its ids. */
  levels: 0 | 1 | 2;
  isWeighted: boolean;
}

function columnOf(name: string, data: Data): Column {
  return { name, type: data.type, chunks: [data] };
}

function widened(values: Data, width: number): Data {
  return width === 1 ? values : evenListsOf(values, width);
}

function denseColumns({ rows, dense }: Features): Column[] {
  const stride = dense.lengthPerKey.reduce((sum, width) => sum + width, 0);
  let first = 0;
  return dense.keys.map((name, key) => {
    const run = dense.lengthPerKey[key];
    const values = numbersData(dense.values.subarray(first), rows * run);
    first += run;
    return { ...columnOf(name, widened(values, run)), interleaving: { run, stride } };
  });
}

function denseSequenceColumns({ sequences }: Features): Column[] {
  return Object.entries(sequences).flatMap(([name, sequence]) =>
    sequence.kind === 'dense'
      ? [columnOf(name, listsOf(widened(numbersData(sequence.values), sequence.width), sequence.steps))]
      : [],
  );
}

function stepLengthsOf({ sequences }: Features, name: string): Int32Array | undefined {
  return sequences[name]?.kind === 'sparse' ? sequences[name].stepLengths : undefined;
}

/**
 * It follows from the spec and the source's schema, so that all parts of a folder agree whatever rows they got. A
 * cloned batch has lost both, so it gets the form that fits any feature.
 */
function formOf(batch: Batch, group: Features, name: string): Form {
  const plan = shapeOf(batch)?.outputs.find((output) => output.role === 'sparse' && output.name === name);
  if (plan === undefined)
    return { levels: stepLengthsOf(group, name) ? 2 : 1, isWeighted: group.sparse.weights !== undefined };
  const { isSequence, hasSeparator, mayBeScalar, isWeighted = false, columns = [], tableListLevels = 0 } = plan;
  const given = Math.max(tableListLevels, ...columns.map(listLevelsOf(batch) ?? (() => 0)));
  if (isSequence) return { levels: hasSeparator || given >= 2 ? 2 : 1, isWeighted };
  return { levels: mayBeScalar && given === 0 ? 0 : 1, isWeighted };
}

function refuseSeveral(where: 'row' | 'step', column: string): never {
  const message = `a ${where} holds a list of ids, but neither the spec nor a schema of the source says that it can. Give the feature a "separator" to have it written as lists.`;
  throw new SerrateError('BAD_DATA', message, { column });
}

/** Turns batches into flat tables, with a column for each feature. Columns borrow the batch's memory. */
export class BatchRows {
  readonly #forms = new Map<string, Form>();
  /** A cloned batch with no rows cannot tell, so it follows the one before. */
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
      ...labels.map(([name, values]) => columnOf(name, numbersData(values))),
    ];
    const taken = new Set(encoded.map(({ name }) => name));
    return [...encoded, ...kept.map((own) => (taken.has(own.name) ? { ...own, name: `${own.name}_raw` } : own))];
  }

  /** The `items` of a sequence sampler that does not sample have no rows, and give no columns. */
  #groupsOf(batch: Batch): Features[] {
    const { rows, items } = batch;
    if (rows > 0) this.#hasItemColumns = items?.rows === rows;
    else this.#hasItemColumns ??= shapeOf(batch)?.sampling?.hasInputItems ?? true;
    return items !== undefined && this.#hasItemColumns ? [batch, items] : [batch];
  }

  #sparseColumns(batch: Batch, group: Features, key: number): Column[] {
    const { sparse, sequences } = group;
    const { keys, stride, values, weights, offsetPerKey } = sparse;
    const name = keys[key];
    const form = this.#forms.get(name) ?? formOf(batch, group, name);
    this.#forms.set(name, form);
    const stepLengths = stepLengthsOf(group, name);
    if (form.levels === 0 && !hasOneIdEach(group, key)) refuseSeveral('row', name);
    if (form.levels === 1 && stepLengths !== undefined) refuseSeveral('step', name);

    const nest = (all: Numbers): Data => {
      const own = numbersData(all.subarray(offsetPerKey[key], offsetPerKey[key + 1]));
      if (form.levels === 0) return own;
      if (form.levels === 1) return listsOf(own, sparse.lengths.subarray(key * stride, (key + 1) * stride));
      return listsOf(stepLengths ? listsOf(own, stepLengths) : evenListsOf(own, 1), sequences[name].steps);
    };
    const ids = columnOf(name, nest(values));
    return form.isWeighted
      ? [ids, columnOf(`${name}_weights`, nest(weights ?? new Float32Array(values.length).fill(1)))]
      : [ids];
  }
}
