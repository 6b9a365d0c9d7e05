import type { BatchDescription } from '../../addon/arrow.ts';
import { hasColumn } from '../../arrow/column-names.ts';
import { pathNamesOf } from '../../arrow/column-paths.ts';
import { type ArrowData, batchesOf, isArrow } from '../../arrow/data.ts';
import { type ListLevels, listLevelsInArrays } from '../../arrow/list-levels.ts';
import { cellReader, describeObjects, keysOf, type Row } from '../../arrow/objects.ts';
import type { Keep, KeptColumn } from '../../batch/kept.ts';
import { keptOfObjects } from '../../batch/kept-objects.ts';
import { causeOf, SerrateError } from '../../core/error.ts';
import { inputsOf } from '../../ops/term.ts';
import type { Plan } from '../../plan/plan.ts';
import { termsOf } from '../../plan/terms.ts';

type OwnRows = ArrowData | readonly Row[];

interface Described {
  batches: BatchDescription[];
  listLevels: ListLevels;
}

/** The option `shared` of one call: values that all its rows have. */
export class SharedValues {
  readonly #values: Row;
  readonly #keys: string[];
  readonly #rows: OwnRows;
  readonly #cellsOf: (column: string) => unknown[];
  readonly #ownNames: readonly string[];

  constructor(values: Row, rows: OwnRows) {
    this.#values = values;
    this.#keys = Object.keys(values).filter((key) => values[key] !== undefined);
    this.#rows = rows;
    this.#cellsOf = cellReader([values]);
    this.#ownNames = isArrow(rows) ? pathNamesOf(rows.schema.fields) : keysOf(rows);
    for (const key of this.#keys) this.#refuseOwn(key);
  }

  has(column: string): boolean {
    if (this.#blaming(() => this.#cellsOf(column)[0]) === undefined) return false;
    this.#refuseOwn(column);
    return true;
  }

  /** Gives the description of a plan's other inputs its shared ones too. */
  addTo({ batches, listLevels }: Described, { uses, sharedInputs = [] }: Plan): Described {
    const shared = sharedInputs.map((place) => uses[place]);
    const arrays = this.#blaming(() => describeObjects([this.#values], shared, this.#cellsOf)).columns;
    const add = (batch: BatchDescription): BatchDescription => {
      const columns = [...batch.columns];
      for (const [at, place] of sharedInputs.entries()) columns.splice(place, 0, arrays[at]);
      return { ...batch, columns, sharedColumns: sharedInputs };
    };
    const sharedLevels = listLevelsInArrays(
      shared.map(({ name }) => name),
      arrays,
    );
    return { batches: batches.map(add), listLevels: (column) => sharedLevels(column) || listLevels(column) };
  }

  /** `keepOwn` gives the columns of the rows themselves, which come first among all. */
  kept(keep: Keep, keepOwn: (keep: Keep) => KeptColumn[]): KeptColumn[] {
    const rows = this.#rows;
    const names = keep === 'all' ? this.#keys : keep.filter((name) => this.has(name));
    const lengths = isArrow(rows) ? batchesOf(rows).map(({ numRows }) => numRows) : [rows.length];
    const copies = new Array<Row>(isArrow(rows) ? rows.numRows : rows.length).fill(this.#values);
    const shared = this.#blaming(() => keptOfObjects(copies, names)).map(([name, [whole]]): KeptColumn => {
      let end = 0;
      const chunks = lengths.map((length) => {
        end += length;
        return whole.slice(end - length, length);
      });
      return [name, chunks];
    });
    if (keep === 'all') return [...keepOwn(keep), ...shared];
    const all = [...keepOwn(keep.filter((name) => !names.includes(name))), ...shared];
    return all.sort(([a], [b]) => keep.indexOf(a) - keep.indexOf(b));
  }

  #refuseOwn(column: string): void {
    if (!hasColumn(column, this.#ownNames)) return;
    throw new SerrateError('BAD_OPTION', 'it is both in the rows and in "shared". Give it in one of the two.', {
      column,
    });
  }

  #blaming<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      throw error instanceof SerrateError ? asShared(error) : error;
    }
  }
}

function asShared(error: SerrateError, row?: number): SerrateError {
  return new SerrateError(error.code, `${causeOf(error)} This is a shared value.`, { row, column: error.column });
}

/** Makes an error of the addon's say so where its column is shared. It keeps its row only if that may matter. */
export function blameShared(error: unknown, { inputs, sharedInputs = [], outputs }: Plan): unknown {
  const shared = sharedInputs.map((place) => inputs[place]);
  if (!(error instanceof SerrateError) || error.column === undefined || !shared.includes(error.column)) return error;
  const meetsOwn = outputs
    .map((output) => inputsOf(termsOf(output)))
    .some((read) => read.includes(error.column as string) && read.some((name) => !shared.includes(name)));
  return asShared(error, meetsOwn || error.row !== 0 ? error.row : undefined);
}
