// The made-up clicks behind `encoder`, `parts` and `clicks.arrow`. Stored fixtures were made from them: only add.
import { tableOf } from '../../support/arrow-tables.ts';

/** A key for each way that a table holds one. */
export const [SHORT, LONG, DIGITS] = ['a', 'a key of more than eight bytes', '12345678901234'];
export const BINARY = Uint8Array.of(0xff, 0, 0xfe);

const COLUMNS = ['click', 'weight', 'item', 'history', 'zip', 'price', 'age', 'tags', 'color', 'size', 'taps'];
const TYPES = { ...Object.fromEntries(COLUMNS.map((name) => [name, 'utf8'])), item: 'binary', history: 'list<binary>' };
const rowsOf = (records) => records.map((cells) => Object.fromEntries(COLUMNS.map((name, at) => [name, cells[at]])));

export const TRAINING = rowsOf([
  ['1', '1', SHORT, [SHORT, LONG], '007', '1', '10', 'x:2|y:0.5', 'red', 'M', '1|2;3|4'],
  ['0', '2', SHORT, [BINARY], '7', '3', '20', 'x:1', 'blue', 'L', '5|6'],
  ['1', '1', LONG, [SHORT, BINARY], '7.0', '', '30', '', 'crimson', 'S', ''],
  ['0', '1', DIGITS, [LONG], '42', '5', '', 'z:3', '', 'M', '7|8'],
  ['0', '1', DIGITS, [], '42', '7', '40', 'y:1', 'red', 'L', '0|0'],
  ['1', '3', BINARY, [SHORT], '9', '9', '50', 'x:4', 'green', 'XL', '1|1'],
  ['0', '1', 'once', [LONG], '', '11', '60', '', 'red', '', ''],
  ['1', '1', SHORT, [DIGITS], '7', '13', '100', 'x:1', 'blue', 'M', '2|2'],
]);

/** With keys that the fit never saw, and missing cells. */
export const REQUESTS = rowsOf([
  ['1', '1', SHORT, [LONG, BINARY], '07', '21', '10', 'y:2|x:3', 'crimson', 'L', '1|2;3|4'],
  ['0', '2', LONG, [], '42', '', '20', 'z:1', 'blue', 'M', ''],
  ['0', '1', DIGITS, ['new', SHORT], '9', '0', '', '', 'red', 'S', '5|6'],
  ['1', '1', BINARY, [DIGITS], '7', '7', '59', 'new:4', 'green', 'new', ''],
  ['1', '4', 'once', [SHORT], '', '14', '190', 'x:1', '', '', '7|8'],
]);

export const clickTable = (rows) => tableOf(TYPES, rows);
export const SIZES = '[["L", 9], ["M", 20], ["S", 1]]';

const sparse = (name, keys, ids) => ({ name, kind: 'sparse', ...keys, ids: { method: 'vocabulary', ...ids } });
const dense = (name, keys) => ({ name, kind: 'dense', ...keys });

/** `sizes` is the path of a file that holds SIZES. */
export const clickSpec = (sizes) => ({
  labels: [
    { name: 'click', type: 'int32' },
    { name: 'heavy', column: 'weight', atLeast: 2 },
  ],
  sampleWeights: ['weight'],
  features: [
    dense('price', { fill: 'mean', normalize: { method: 'zscore' } }),
    dense('cappedPrice', { column: 'price', clip: { max: 9 }, normalize: { method: 'zscore' } }),
    dense('logPrice', { column: 'price', normalize: { method: 'log', offset: 3 } }),
    dense('age', { fill: 'median', normalize: { method: 'minmax' } }),
    dense('taps', { width: 2, separator: '|', sequence: {} }),
    sparse('item', {}, { minCount: 2 }),
    sparse('history', { sequence: { maxLength: 2 } }, { shareWith: 'item' }),
    sparse('zip', { keyType: 'integer' }, { unknown: { id: 3 } }),
    sparse('tags', { separator: '|', weighted: true }, { maxSize: 2, unknown: { buckets: 2 } }),
    sparse('color', { fill: 'none' }, { values: { none: 0, red: 2, crimson: 2, blue: 5 } }),
    sparse('size', {}, { file: sizes, minCount: 2 }),
    sparse('colorAndSize', { columns: ['color', 'size'], fill: '' }, {}),
    sparse('ageGroup', { column: 'age' }, { method: 'buckets', quantiles: 4 }),
    sparse('hashedItem', { column: 'item' }, { method: 'hash', buckets: 1000 }),
  ],
});
