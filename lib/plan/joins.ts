// Where a stored column comes from: the input if it has one of that name, and otherwise the join that holds it.
import { basename } from 'node:path';
import type { Handle } from '../addon/handles.ts';
import { hasColumn, placesOf } from '../arrow/column-names.ts';
import { cached, placeIn } from '../core/cached.ts';
import { resultOf } from '../ops/expression/operand.ts';
import type { Term } from '../ops/term.ts';
import { Columns, plainColumnsOf, storedColumnsOf } from '../spec/derived.ts';
import { type JoinSpec, keyColumnsOf } from '../spec/joins.ts';
import { refuseAt } from '../spec/refusal.ts';
import type { ResolvedSpec } from '../spec/schema.ts';
import { fileOf, listLevelsInTable, type RawTable } from './tables.ts';

/** A joined table. No join holds a column that an earlier one does, or that its own key or an earlier one is made of. */
export interface Join {
  spec: JoinSpec;
  /** The columns of the key, and then those of `columns`. */
  raw: RawTable;
  index: Handle<'join'>;
  keys: number;
  columns: readonly string[];
}

/** A spec with its tables, once they have been read. */
export interface Joined {
  spec: ResolvedSpec;
  joins?: readonly Join[];
}

/** The stored columns that the joins' keys are made of. */
export const keySourcesOf = cached((spec: ResolvedSpec): string[] =>
  storedColumnsOf(spec, spec.joins?.flatMap(keyColumnsOf) ?? []),
);

export function joinHolding({ joins = [] }: Joined, column: string): Join | undefined {
  return joins.find(({ columns }) => hasColumn(column, columns));
}

/** What errors call it. */
function tableNameOf({ joins = [] }: Joined, join: Join): string {
  const file = fileOf(join.raw);
  const own = `joins[${joins.indexOf(join)}]`;
  return file === undefined ? `the table of ${own}` : `the table of ${own} (${basename(file)})`;
}

/** For a column that the input lacks and no join holds: throws where a table had it. */
function refuseUnheld({ spec, joins = [] }: Joined, column: string): void {
  const place = joins.findIndex(({ raw }) => hasColumn(column, raw.unreadNames ?? []));
  if (place < 0) return;
  const keyed = joins.findIndex((join) => storedColumnsOf(spec, keyColumnsOf(join.spec)).includes(column));
  if (keyed < 0 || keyed > place)
    refuseAt('joins', place)(['keep'], `lacks "${column}", so the encoder does not hold it. Add it, and fit again.`);
  const cure = keyed < place ? 'Move that join first.' : 'Give the input that column.';
  refuseAt('joins', keyed)(
    ['on'],
    `needs "${column}", which the input lacks and joins[${place}] gives too late. ${cure}`,
  );
}

/** The columns of an input that lacks `absent`. */
export function columnsWithout(model: Joined, absent: readonly string[]): Columns {
  if (!model.joins?.length) return plainColumnsOf(model.spec);
  const rowsOf = cached((join: Join): Term => {
    const keyOf = (name: string): Term =>
      resultOf(columns.operandOf(name), { isNumeric: false }, `the expression for "${name}"`);
    const table = tableNameOf(model, join);
    const op = { op: 'joinRows', index: join.index, table, refusesUnmatched: join.spec.unmatched === 'error' } as const;
    return { op, inputs: keyColumnsOf(join.spec).map(keyOf) };
  });
  const columns: Columns = new Columns(model.spec, (input) => {
    const join = joinHolding(model, input);
    const name = join?.columns[placesOf(input, join.columns)[0]] ?? input;
    if (placeIn(absent, name) < 0) return { input };
    if (join === undefined) refuseUnheld(model, input);
    if (join === undefined) return { input };
    const { index, raw } = join;
    const subject = `column "${name}" of ${tableNameOf(model, join)}`;
    const listLevels = listLevelsInTable(raw, [name]);
    return {
      op: { op: 'joined', index, column: raw.names.indexOf(name), subject, listLevels },
      inputs: [rowsOf(join)],
    };
  });
  return columns;
}

/** Whether the input has a stored column, or the key of a join that does. */
export function canReach(model: Joined, column: string, inputHas: (column: string) => boolean): boolean {
  if (inputHas(column)) return true;
  const join = joinHolding(model, column);
  return join !== undefined && canMake(model, keyColumnsOf(join.spec), inputHas);
}

/** The same for columns that may be derived. */
export function canMake(model: Joined, columns: readonly string[], inputHas: (column: string) => boolean): boolean {
  return storedColumnsOf(model.spec, columns).every((column) => canReach(model, column, inputHas));
}
