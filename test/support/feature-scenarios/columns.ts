// Random columns that are valid under a feature, each as `{ type, cell }`. A `printable` one holds no lists or maps.
import fc from 'fast-check';
import { leaves } from './leaves.ts';

const WEIGHTS = [0, 0.1, 1, -2.5, 1e6];

const nullable = (arbitrary) => fc.option(arbitrary, { freq: 6 });
const isNumberMissing = (value) => value === 'NA' || Number.isNaN(value);

function useOf({ kind, ids, keyType = 'text' }) {
  if (kind === 'dense' || ids?.method === 'buckets') return 'number';
  return ids?.method === 'identity' ? 'identity' : keyType;
}

/** Lists of `column`'s cells. `count` fixes their length, unless they are empty. */
function listsOf(column, form, count) {
  const length = count ?? (form === 'fixedList' ? 2 : undefined);
  const items = fc.array(column.cell, { minLength: length, maxLength: length ?? 4 });
  if (form === 'fixedList') return { type: `fixedList${length}<${column.type}>`, cell: nullable(items) };
  return { type: `${form}<${column.type}>`, cell: nullable(fc.option(items, { nil: [], freq: 8 })) };
}

function joined({ type, cell }, mark, count) {
  const parts = fc.array(cell, { minLength: count, maxLength: count ?? 4 });
  return { type, cell: nullable(parts.map((texts) => texts.join(mark))) };
}

function mapColumns(feature) {
  const keys = leaves(useOf(feature), { printable: false, nullType: false });
  return fc.tuple(keys, fc.constantFrom('int32', 'int64', 'float32', 'float64', 'utf8')).map(([key, weightType]) => {
    const weight = fc.integer({ min: -2, max: 9 }).map((value) => (weightType === 'utf8' ? `${value}.5` : value));
    const present = key.value.filter((value) => !isNumberMissing(value));
    const entries = fc.array(fc.tuple(present, weight), { maxLength: 3 });
    return { type: `map<${key.type},${weightType}>`, cell: nullable(entries.map((pairs) => new Map(pairs))) };
  });
}

function columnOf(feature, { leaf, inner, outer }) {
  const { kind, sequence, separator, weighted, fill, width = 1 } = feature;
  const count = kind === 'dense' ? width : undefined;
  const needsEveryStep = kind === 'sparse' && sequence && fill === undefined && separator === undefined && !inner;
  const present = () => leaf.value.filter((value) => !isNumberMissing(value));
  const values = weighted
    ? fc.tuple(present(), fc.constantFrom(...WEIGHTS)).map((pair) => pair.join(':'))
    : needsEveryStep
      ? present()
      : leaf.value;

  let column = { type: leaf.type, cell: needsEveryStep ? values : nullable(values) };
  if (separator !== undefined) column = joined(column, separator, count);
  // In a list, a null is one missing value rather than a whole row of them.
  if (inner && separator !== undefined && width > 1) column.cell = column.cell.filter((text) => text !== null);
  if (inner) column = listsOf(column, inner, count && (separator === undefined ? count : 1));
  if (!sequence) return column;
  return outer ? listsOf(column, outer) : joined(column, sequence.delimiter ?? ';');
}

/** `inner` is the kind of list that holds the values of a row or step, and `outer` the kind that holds the steps. */
export function columnsFor(feature, { printable }) {
  const { sequence, separator, weighted, width = 1 } = feature;
  const lists = fc.constantFrom('list', 'largeList', 'fixedList');
  const maybeLists = printable ? fc.constant(undefined) : fc.option(lists, { nil: undefined, freq: 2 });
  const plain = fc
    .record({ inner: width > 1 && separator === undefined ? lists : maybeLists, outer: maybeLists })
    .map(({ inner, outer }) => ({ inner, outer: outer ?? inner }))
    .chain((forms) => {
      const textOnly = weighted || separator !== undefined || (sequence && !forms.outer);
      return leaves(useOf(feature), { printable, textOnly, nullType: !sequence }).map((leaf) =>
        columnOf(feature, { ...forms, leaf }),
      );
    });
  const takesMaps = !printable && feature.kind === 'sparse' && !sequence && separator === undefined;
  return takesMaps ? fc.oneof(plain, plain, mapColumns(feature)) : plain;
}
