// Quotes that are no quoting, other writers' escapes, and delimiters that end a row or a file.
import { fit, inferSpec, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect, idsOf } from '../support/batch-columns.ts';
import { atBlockSizes } from '../support/environment.ts';
import { assertRefused } from '../support/refusals.ts';
import { warningsOf } from '../support/sampling-assertions.ts';
import { arrowOf } from '../support/sampling-specs.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const features = [
  { name: 'n', kind: 'sparse', ids: { method: 'identity' } },
  { name: 'text', kind: 'sparse' },
];

/** Each row as `[n, text]`, with nothing for a missing cell. */
async function rowsIn(path, input, options, pass) {
  const encoder = await fit({ input, features }, path, options);
  const batches = await collect(encoder.batches(path, pass));
  const texts = idsOf(batches, 'text');
  const rows = idsOf(batches, 'n').map((n, row) => [...n, ...encoder.decode('text', texts[row])]);
  assert.is(encoder.inspect().rows, rows.length);
  return rows;
}

const STRAY = 'n\ttext\n1\t"star wars\n2\tq\n3\ttv 55"\n4\tq\n';

const READ = [
  [
    'stray quotes under "none"',
    STRAY,
    { quote: 'none' },
    [
      [1, '"star wars'],
      [2, 'q'],
      [3, 'tv 55"'],
      [4, 'q'],
    ],
  ],
  [
    'the same as one cell, once declared',
    STRAY,
    { quote: '"' },
    [
      [1, 'star wars\n2\tq\n3\ttv 55'],
      [4, 'q'],
    ],
  ],
  [
    'a cell of lines that are no rows',
    'n,text\n1,"one\ntwo"\n2,q\n',
    {},
    [
      [1, 'one\ntwo'],
      [2, 'q'],
    ],
  ],
  [
    'a quoted first word',
    'n\ttext\n1\t"Odd" Band\n2\t"q"\n',
    {},
    [
      [1, '"Odd" Band'],
      [2, 'q'],
    ],
  ],
  [
    "Spark's escapes",
    'n,text\n1,"a \\"big\\", one"\n2,"c:\\\\"\n',
    { escape: 'backslash' },
    [
      [1, 'a "big", one'],
      [2, 'c:\\'],
    ],
  ],
  [
    'a backslash that ends a cell',
    'n,text\n1,"c:\\"\n2,q\n',
    {},
    [
      [1, 'c:\\'],
      [2, 'q'],
    ],
  ],
  ['bare delimiters at the end', 'n,text\n1,a\n,\n2,b\r\n,\r\n,\r\n,', {}, [[1, 'a'], [], [2, 'b']]],
  ['a tab after each row', '1\ta\t\n2\t\t\n3\tb\t\n', { columns: ['n', 'text'] }, [[1, 'a'], [2], [3, 'b']]],
  [
    'a comma after each row but the header',
    'n,text\n1,a,\n2,b,\n',
    {},
    [
      [1, 'a'],
      [2, 'b'],
    ],
  ],
];

for (const [name, text, input, expected] of READ) {
  testEveryVariant(`reads ${name}`, async (options) => {
    const path = scratchFile('rows.txt', text);
    await atBlockSizes([1, 7], async () => assert.equal(await rowsIn(path, input, options), expected));
    const shuffled = await rowsIn(path, input, options, { mode: 'train' });
    assert.equal(shuffled.map(String).sort(), expected.map(String).sort());
  });
}

testEveryVariant('a quoted cell whose lines could each be a row names quote', async (options) => {
  const file = scratchFile('rows.tsv', STRAY);
  const refusal = { code: 'BAD_DATA', file, line: 2, words: ['input.quote', '3 lines'] };
  await atBlockSizes([1, 7], () => assertRefused(() => rowsIn(file, {}, options), refusal));
});

testEveryVariant("Spark's escapes name escape", async (options) => {
  for (const rows of ['2,"a \\"big\\" one"\n', '2,"tv 55\\""\n3,q\n4,"tv 65\\""\n']) {
    const file = scratchFile('rows.csv', `n,text\n1,q\n${rows}`);
    await assertRefused(() => rowsIn(file, {}, options), { code: 'BAD_DATA', file, line: 3, words: ['input.escape'] });
  }
});

testEveryVariant('a skip counts every line that it drops', async (options) => {
  const file = scratchFile('rows.tsv', `n\ttext\n1\tq\n2\t"open\n${'3\tq\n'.repeat(894)}4\tshut"\n5\tq\n`);
  const encoder = await fit({ input: { quote: 'none' }, features }, file, options);
  const loader = (await fit({ features }, scratchFile('one.csv', 'n,text\n1,q\n'), options)).batches(file, {
    onBadRow: 'skip',
  });
  const warnings = await warningsOf(async () => assert.equal(idsOf(await collect(loader), 'n'), [[1], [5]]));
  assert.equal([encoder.inspect().rows, loader.stats.badRows], [898, 896]);
  assert.match(warnings.join(), '896');
});

test('ragged lines do not hide the rows among them', async () => {
  for (const [lines, input] of [
    ['2\tq\tx\n3\tq\n', {}],
    ['2\n3\n4\n', { shortRows: 'fill' }],
  ]) {
    const file = scratchFile('rows.tsv', `n\ttext\n1\t"star\n${lines}5\ttv 55"\n`);
    await assertRefused(() => rowsIn(file, input), { code: 'BAD_DATA', line: 2, words: ['input.quote'] });
  }
});

test('cells of several lines that Serrate writes read back, and infer warns of them', async () => {
  const path = scratchPath('rows.csv');
  const writer = await openWriter(path);
  await writer.write(arrowOf({ n: [1, null, null], text: ['Main St\nSpringfield, IL', 'a\n2,b', null] }));
  await writer.close();
  assert.equal(await rowsIn(path, {}), [[1, 'Main St\nSpringfield, IL'], ['a\n2,b'], []]);
  assert.match((await warningsOf(() => inferSpec(scratchFile('rows.tsv', STRAY)))).join(), 'input.quote');
});

test.run();
