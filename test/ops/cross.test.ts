import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { idsOf } from '../support/batch-columns.ts';
import { assertRefused } from '../support/refusals.ts';
import { sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const cross = (keys) => sparseSpec({ columns: ['a', 'b'], ...keys });
const texts = { a: 'utf8', b: 'utf8' };

/** Each is a name, more keys of the feature, the column types, `[a, b]` rows, and the keys of each row. */
const EXAMPLES = [
  [
    'parts are prefixed by their length in bytes',
    {},
    { a: 'utf8', b: 'int64' },
    [
      ['ab', 7],
      ['é', -10],
    ],
    [['2:ab1:7'], ['2:é3:-10']],
  ],
  [
    'parts cannot run together',
    {},
    texts,
    [
      ['ab', 'c'],
      ['a', 'bc'],
    ],
    [['2:ab1:c'], ['1:a2:bc']],
  ],
  [
    'the last column changes fastest',
    { separator: '|' },
    { a: 'utf8', b: 'list<int8>' },
    [['p|q', [1, 2]]],
    [['1:p1:1', '1:p1:2', '1:q1:1', '1:q1:2']],
  ],
  [
    'a row with a missing part has no id',
    {},
    texts,
    [
      ['p', null],
      ['', 'q'],
      ['p', 'q'],
    ],
    [[], [], ['1:p1:q']],
  ],
  [
    'each part is filled',
    { fill: '' },
    texts,
    [
      ['p', null],
      [null, null],
    ],
    [['1:p0:'], ['0:0:']],
  ],
  ['each part is an integer key', { keyType: 'integer' }, texts, [['007', '8.0']], [['1:71:8']]],
];

for (const [name, keys, types, cells, expected] of EXAMPLES) {
  testEveryVariant(name, async (options) => {
    const table = tableOf(
      types,
      cells.map(([a, b]) => ({ a, b })),
    );
    const encoder = await fit(cross(keys), table, options);
    const decoded = idsOf(await encoder.encode(table), 'x').map((ids) => encoder.decode('x', ids));
    assert.equal(decoded, expected);
  });
}

testEveryVariant('a bad part is reported with its own column', async (options) => {
  const encoder = await createEncoder(cross({ keyType: 'integer', ids: { method: 'hash', buckets: 9 } }), options);
  const table = tableOf(texts, [
    { a: '1', b: '2' },
    { a: '1', b: 'two' },
  ]);
  await assertRefused(() => encoder.encode(table), { code: 'BAD_DATA', row: 1, column: 'b', words: ['"two"'] });
});

testEveryVariant('a row with more combinations than 64 bits count is refused', async (options) => {
  const spec = cross({ columns: [...'abcdefgh'], ids: { method: 'hash', buckets: 9 } });
  const row = Object.fromEntries([...'abcdefgh'].map((name) => [name, Array(256).fill(1)]));
  const encoder = await createEncoder(spec, options);
  await assertRefused(() => encoder.encode([{}, row]), {
    code: ['BAD_DATA', 'LIMIT'],
    row: 1,
    words: ['combinations'],
  });
});

test.run();
