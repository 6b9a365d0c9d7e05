import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { assertRefused } from '../support/refusals.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const listed = (ids) => createEncoder(sparseSpec({ ids: { method: 'vocabulary', ...ids } }));

testEveryVariant('ids decode to the keys that gave them', async (options) => {
  const keys = ['007', 'é日', '\uFEFFmarked', 'a\0', 'long'.repeat(99), Uint8Array.of(0xff, 0), '007'];
  const table = columnOf('binary', [...keys, null]);
  for (const idType of ['int32', 'int64']) {
    const encoder = await fit({ ...sparseSpec({ fill: '' }), idType }, table, options);
    assert.equal(encoder.decode('x', (await encoder.encode(table)).sparse.values), [...keys, '']);
  }
});

test('padding, unknown and unused ids decode to null', async () => {
  assert.equal((await listed({ values: ['p'] })).decode('x', [0, 1, 2]), [null, null, 'p']);
  assert.equal((await listed({ values: ['p'], unknown: { buckets: 2 } })).decode('x', [2, 3]), [null, 'p']);
  assert.equal((await listed({ values: { none: 0, p: 3 } })).decode('x', [3, 2, 0]), ['p', null, 'none']);
  assert.equal((await listed({ values: ['p'], unknown: { id: 2 } })).decode('x', [0, 1, 2]), ['p', null, null]);
});

test('an identity id decodes to its digits', async () => {
  const encoder = await createEncoder({ ...sparseSpec({ ids: { method: 'identity' } }), idType: 'int64' });
  assert.equal(encoder.decode('x', [0, 2n ** 63n - 1n]), ['0', '9223372036854775807']);
});

test('what is no id of the feature is refused', async () => {
  const encoder = await listed({ values: ['p'] });
  for (const ids of [[3], [-1], [1.5], ['2'], 2, null]) {
    await assertRefused(() => encoder.decode('x', ids), { code: 'BAD_OPTION' });
  }
});

test('a feature that keeps no keys, or is not there, is refused', async () => {
  for (const spec of [denseSpec(), sparseSpec({ ids: { method: 'hash', buckets: 5 } }), denseSpec({ name: 'y' })]) {
    const encoder = await createEncoder(spec);
    await assertRefused(() => encoder.decode('x', [0]), { code: 'BAD_OPTION', words: ['"x"'] });
  }
});

test.run();
