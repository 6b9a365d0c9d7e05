// `ids.file`, as people save their keys.
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { idsOf } from '../support/batch-columns.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { sparseSpec } from '../support/single-feature.ts';

const encoderOf = (file, ids) => createEncoder(sparseSpec({ ids: { method: 'vocabulary', file, ...ids } }));
const ROWS = [{ x: 'drama' }, { x: 'sci fi, old' }, { x: 'other' }];

const FORMS = {
  "pandas' value counts as JSON": '{"drama":6,"sci fi, old":4}',
  "pandas' value counts as CSV": 'genre,count\ndrama,6\n"sci fi, old",4\n',
  'the same from pandas 1': ',genre\ndrama,6\n"sci fi, old",4\n',
  'the same with tabs and Windows line ends': 'genre\tcount\r\ndrama\t6\r\nsci fi, old\t4\r\n',
  'a JSON list of keys': '["drama", "sci fi, old"]',
  'keys with spaces around them': '\uFEFFdrama  \n\n sci fi, old\t\n',
};

for (const [form, text] of Object.entries(FORMS)) {
  test(`reads ${form}`, async () => {
    const encoder = await encoderOf(scratchFile('keys', text));
    assert.equal(idsOf(await encoder.encode(ROWS), 'x'), [[2], [3], [1]]);
  });
}

test('minCount applies to counts of any form', async () => {
  for (const text of Object.values(FORMS).slice(0, 4)) {
    const encoder = await encoderOf(scratchFile('keys', text), { minCount: 5 });
    assert.equal(idsOf(await encoder.encode(ROWS), 'x'), [[2], [1], [1]]);
  }
});

test('keys that end with a number stay whole', async () => {
  const encoder = await encoderOf(scratchFile('keys', 'item 1\nitem 2\nitem 3\n'));
  assert.equal(encoder.decode('x', [2, 4]), ['item 1', 'item 3']);
});

const REFUSED = {
  'an empty file': ['', 'no keys'],
  'blank lines': [' \n\n', 'no keys'],
  'keys and numbers with no header': ['drama,6\ncomedy,4\n', 'key,count'],
  'numbers and keys, as from uniq -c': ['  6 drama\n  4 comedy\n  1 war\n', 'key,count'],
  'a map of keys to ids': ['{"drama":0,"comedy":1}', '"values"'],
  'the counts of a DataFrame': ['{"(102,)":6}', 'column'],
  'quoted keys': ['"drama"\n"comedy"\n', 'JSON'],
  'a line with no count': ['key,count\ndrama,6\ncomedy\n', 'line 3'],
};

for (const [form, [text, word]] of Object.entries(REFUSED)) {
  test(`refuses ${form}`, async () => {
    const file = scratchFile('keys', text);
    await assertRefused(() => encoderOf(file), { code: 'BAD_DATA', file, words: [word] });
  });
}

test.run();
