// Text as people save it: each form must give what the clean file gives.
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { assertBatches, assertTableSizes } from '../support/batch-assertions.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { atBlockSizes } from '../support/environment.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { fitReference } from '../support/reference.ts';
import { scratchFile } from '../support/scratch.ts';
import { denseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const SPEC = {
  labels: ['click'],
  features: [
    { name: 'price', kind: 'dense', fill: -1 },
    { name: 'city', kind: 'sparse' },
  ],
};
const TYPES = { click: 'int32', price: 'float64', city: 'utf8' };
const columns = Object.keys(TYPES);
const rowsOf = (...records) => records.map(([click, price, city]) => ({ click, price, city }));

const ROWS = rowsOf([1, 3, 'Köln'], [0, null, 'NA'], [0, 260, null], [1, 1000, 'Oslo']);
const BODY = '1,3,Köln\n0,,NA\n0,260,\n1,1000,Oslo\n';
const HEADER = 'click,price,city\n';
const CLEAN = HEADER + BODY;

const using = (delimiter, text = CLEAN) => text.replaceAll(',', delimiter);
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
const withCities = (...cities) => rowsOf(...cities.map((city) => [1, 2, city]));
const withPrices = (...prices) => rowsOf(...prices.map((price) => [1, price, 'Oslo']));
const cityFile = (...cells) => HEADER + cells.map((cell) => `1,2,${cell}\n`).join('');
const priceFile = (...cells) => using(';', HEADER) + cells.map((cell) => `1;${cell};Oslo\n`).join('');

/** Each is a name, the file's content, and where needed its `input` and the `rows` that it holds. */
const FORMS = [
  ['the clean file', CLEAN],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['mixed LF and CRLF', 'click,price,city\r\n1,3,Köln\n0,,NA\r\n0,260,\r\n1,1000,Oslo\n'],
  ['no last line end', CLEAN.trimEnd()],
  ['no last line end after an empty cell', `${HEADER}1,2,`, { rows: withCities(null) }],
  ['no last line end after a quote', `${HEADER}1,2,"Oslo"`, { rows: withCities('Oslo') }],
  ['blank lines', `\n\n${CLEAN.replaceAll('\n', '\n\n')}\n`],
  ['blank CRLF lines', `\r\n${CLEAN.replaceAll('\n', '\r\n\r\n')}`],
  ['a UTF-8 byte-order mark', `\uFEFF${CLEAN}`],
  ['a byte-order mark and no header', `\uFEFF${BODY}`, { input: { columns } }],
  ['a byte-order mark before a quote', `\uFEFF"click",price,city\n${BODY}`],
  ['UTF-16, little-endian', utf16(using('\t').replaceAll('\n', '\r\n'))],
  ['UTF-16, big-endian', utf16(CLEAN).swap16()],
  ['UTF-16 with surrogate pairs', utf16(cityFile('😀', 'a😀')), { rows: withCities('😀', 'a😀') }],
  ['UTF-16 inside gzip', gzipMembers(utf16(CLEAN))],
  ['latin1, when named', Buffer.from(CLEAN, 'latin1'), { input: { encoding: 'latin1' } }],
  ['every cell quoted', '"click","price","city"\n"1","3","Köln"\n"0","","NA"\n"0","260",""\n"1","1000","Oslo"\n'],
  [
    'delimiters, quotes and line ends inside quotes',
    cityFile('"a,b"', '"say ""hi"""', '"a\nb"', '"a\r\nb"', '""""', '"\n\n"', '"x\n1,2,y"'),
    { rows: withCities('a,b', 'say "hi"', 'a\nb', 'a\r\nb', '"', '\n\n', 'x\n1,2,y'), input: { quote: '"' } },
  ],
  [
    'quotes inside unquoted cells',
    cityFile('12" pizza', '"a\nb"', 'a""b', 'end"'),
    { rows: withCities('12" pizza', 'a\nb', 'a""b', 'end"') },
  ],
  ['spaces around cells', ' click , price , city \n 1 , 3 , Köln \n0,  ,NA\n0,260 , \n1,  1000,Oslo  \n'],
  ['spaces inside and outside quotes', cityFile('" a "', ' "a" ', 'a  b'), { rows: withCities(' a ', 'a', 'a  b') }],
  ['a title line', `Clicks for May\n${CLEAN}`],
  ['title lines and bare delimiters', `Clicks, by city\nExported today\n\n,,\n${CLEAN}`],
  ['a title with another delimiter than the rows', `Clicks, prices, cities\n${using(';')}`],
  ['a sep= line', `sep=;\n${using(';')}`],
  ['a sep= line after a byte-order mark', `\uFEFFsep=;\r\n${using(';').replaceAll('\n', '\r\n')}`],
  ['header names in another case', `CLICK,Price,cItY\n${BODY}`],
  ['columns in another order', 'city,click,price\nKöln,1,3\nNA,0,\n,0,260\nOslo,1,1000\n'],
  ['extra columns', 'id,click,price,note,city,note\n7,1,2,"a,\nb",Oslo,1e\n', { rows: withCities('Oslo') }],
  ['tabs', using('\t')],
  ['semicolons', using(';')],
  ['bars', using('|')],
  ['double colons', using('::')],
  ['double colons around single ones', using('::', cityFile('a:b')), { rows: withCities('a:b') }],
  [
    'commas with many bars in the cells',
    cityFile('a|b|c|d|e', 'f|g|h|i|j'),
    { rows: withCities('a|b|c|d|e', 'f|g|h|i|j') },
  ],
  ['a detected delimiter and no header', using(';', BODY), { input: { columns } }],
  ['a named delimiter of several bytes', using('→'), { input: { delimiter: '→' } }],
  ['a space as the delimiter', using(' '), { input: { delimiter: ' ' } }],
  ['signs, points and exponents', 'click,price,city\n1.0,+3,Köln\n0,,NA\n0,260.0,\n+1,1e3,Oslo\n'],
  ['true and false', 'click,price,city\ntrue,3,Köln\nfalse,,NA\n0,260,\n1,1000,Oslo\n'],
  ['decimal commas', priceFile('3,5', '-0,25', '1234,5'), { rows: withPrices(3.5, -0.25, 1234.5) }],
  ['thousands before a decimal point', priceFile('1,234.5'), { rows: withPrices(1234.5) }],
  [
    'a comma named as the decimal mark',
    priceFile('1,234', '1.234,5'),
    { input: { decimal: ',' }, rows: withPrices(1.234, 1234.5) },
  ],
  [
    'a point named as the decimal mark',
    priceFile('1,234', '1.234'),
    { input: { decimal: '.' }, rows: withPrices(1234, 1.234) },
  ],
  [
    'each spelling of a missing number',
    priceFile('', 'NA', 'N/A', 'NaN', 'null', '\\N', 'NULL'),
    { rows: withPrices(...Array(7).fill(null)) },
  ],
  ['those spellings as ids', cityFile('N/A', 'NaN', 'null', '\\N'), { rows: withCities('N/A', 'NaN', 'null', '\\N') }],
  [
    'more missing spellings, when named',
    'click,price,city\n1,3,Köln\n0,?,NA\n0,260,-\n1,1000,Oslo\n',
    { input: { missing: ['?', '-'] } },
  ],
  ['named columns and no header', BODY, { input: { columns } }],
  ['named columns and a header too', CLEAN, { input: { columns } }],
  [
    'named columns and a header in another case and order',
    'City,CLICK,price\nKöln,1,3\nNA,0,\n,0,260\nOslo,1,1000\n',
    { input: { columns } },
  ],
  [
    'short rows, when they are to be filled',
    `${HEADER}1\n0,5\n1,2,Oslo\n`,
    { input: { shortRows: 'fill' }, rows: rowsOf([1, null, null], [0, 5, null], [1, 2, 'Oslo']) },
  ],
  [
    'columns that stay empty for many blocks',
    `${HEADER}${'0,,\n'.repeat(100)}1,7,7\n`,
    { rows: rowsOf(...Array(100).fill([0, null, null]), [1, 7, '7']) },
  ],
];

for (const [name, content, { input, rows = ROWS } = {}] of FORMS) {
  testEveryVariant(`text with ${name} is read`, (options) =>
    atBlockSizes([1, 7], async () => {
      const file = scratchFile('clicks.txt', content);
      const table = tableOf(TYPES, rows);
      const reference = fitReference(SPEC, rows);

      const fromArrow = await fit(SPEC, table, options);
      assertBatches(await collect(fromArrow.batches(file, { input })), reference.batches(rows));

      const fromText = await fit(SPEC, file, { ...options, input });
      assertTableSizes(fromText, reference);
      assertBatches([await fromText.encode(table)], reference.batches(rows));
    }),
  );
}

test('in a file of one column, a blank line is no row and "" is a missing cell', async () => {
  const encoder = await createEncoder(denseSpec({ fill: -1 }));
  const file = scratchFile('one.csv', 'x\n1\n\n""\n2\n');
  assert.equal(denseOf(await collect(encoder.batches(file)), 'x'), [1, -1, 2]);
});

test('below the header, a row of bare tabs is a row of missing cells', async () => {
  const encoder = await createEncoder(denseSpec({ fill: -1 }));
  const file = scratchFile('two.tsv', 'x\ty\n1\t2\n\t\n3\t4\n');
  assert.equal(denseOf(await collect(encoder.batches(file)), 'x'), [1, -1, 3]);
});

test("a call's input overrides the spec's, key by key", async () => {
  const encoder = await createEncoder({ ...denseSpec(), input: { delimiter: '\t', columns: ['y', 'x'] } });
  const batches = encoder.batches(scratchFile('rows.txt', '1;2\n'), { input: { delimiter: ';' } });
  assert.equal(denseOf(await collect(batches), 'x'), [2]);
});

test('a row of several MiB, with line ends in its quotes, is read', async () => {
  const encoder = await createEncoder(denseSpec());
  const file = scratchFile('wide.csv', `note,x\na,1\n"${'b,,\n'.repeat(2 ** 20)}",2\nc,3\n`);
  assert.equal(denseOf(await collect(encoder.batches(file)), 'x'), [1, 2, 3]);
});

test.run();
