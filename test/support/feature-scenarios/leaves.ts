// Random scalar types, each as `{ type, value }`: its name and the arbitrary that gives its values.
import fc from 'fast-check';
import { FLOAT_TYPES, INTEGER_TYPES, TEXT_TYPES } from '../arrow-data.ts';

/** The types whose values read the same when written as text. */
const PRINTABLE_TYPES = ['utf8', 'int32', 'int64', 'float64'];
const TEXT_KEYS = ['a', 'b', 'NA', '7', '007', '7.0', 'é日', '12345678', '123456789', 'a key past twelve bytes'];
const INTEGER_KEYS = ['7', '007', '7.0', '0', '-3', '12', '9007199254740993'];

const small = (min, max) => fc.integer({ min, max });
const quarters = small(-40, 400).map((count) => count / 4);

function integersOf(type) {
  const bits = BigInt(type.match(/\d+/)[0]);
  const ends = type.startsWith('u') ? [0n, 2n ** bits - 1n] : [-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n];
  const values = fc.oneof({ arbitrary: small(0, 12), weight: 5 }, { arbitrary: fc.constantFrom(...ends), weight: 1 });
  return values.map((value) => (bits === 64n ? BigInt(value) : Number(value)));
}

/** For each use of a column, its values by the kind of type. */
const VALUES = {
  number: {
    integer: integersOf,
    float: () => fc.option(quarters, { nil: Number.NaN, freq: 10 }),
    text: () =>
      fc.oneof(
        quarters.map(String),
        small(-999, 9999).map((cents) => String(cents / 100)),
        fc.constant('NA'),
      ),
  },
  text: { integer: integersOf, float: () => small(-2, 12), text: () => fc.constantFrom(...TEXT_KEYS) },
  integer: { integer: integersOf, float: () => small(-2, 12), text: () => fc.constantFrom(...INTEGER_KEYS) },
  identity: { integer: () => small(0, 99), float: () => small(0, 99), text: () => small(0, 99).map(String) },
};

function leafOf(type, use) {
  if (type === 'null') return { type, value: fc.constant(null) };
  if (type === 'bool') return { type, value: fc.boolean() };
  const kind = TEXT_TYPES.includes(type) ? 'text' : FLOAT_TYPES.includes(type) ? 'float' : 'integer';
  return { type, value: VALUES[use][kind](type) };
}

/** `use` is a key of VALUES. Unless `printable`, the type may be a dictionary. */
export function leaves(use, { printable, textOnly = false, nullType = true }) {
  const others = textOnly ? [] : ['bool', ...INTEGER_TYPES, ...FLOAT_TYPES, ...(nullType ? ['null'] : [])];
  const types = [...TEXT_TYPES, ...others].filter((type) => !printable || PRINTABLE_TYPES.includes(type));
  const plain = fc.constantFrom(...types).map((type) => leafOf(type, use));
  if (printable) return plain;
  const indices = fc.constantFrom(...INTEGER_TYPES.filter((type) => !type.endsWith('8')));
  const coded = fc
    .tuple(plain, indices)
    .map(([{ type, value }, index]) => ({ type: `dictionary<${index},${type}>`, value }));
  return fc.oneof(plain, plain, coded);
}
