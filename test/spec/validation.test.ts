import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { assertBatch } from '../support/batch-assertions.ts';
import { clickRows, clickSpec, clickTable } from '../support/click-log.ts';
import { assertRefused } from '../support/refusals.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';

const twice = { name: 'twice', column: 'x', kind: 'dense' };

/** Each is a name, a spec and a word that the message must hold. */
const BAD_SPECS = [
  ['a spec that is no object', null, /spec/i],
  ['no features', {}, 'features'],
  ['an unknown top-level key', { ...denseSpec(), lables: ['x'] }, 'lables'],
  ['an unknown feature key', denseSpec({ normalise: { method: 'log' } }), 'normalise'],
  ['an unknown ids key', sparseSpec({ ids: { method: 'vocabulary', mincount: 3 } }), 'mincount'],
  ['an unknown input key', { ...denseSpec(), input: { seperator: ',' } }, 'seperator'],
  ['an unknown kind', denseSpec({ kind: 'numeric' }), 'kind'],
  ['an unknown method', denseSpec({ normalize: { method: 'sqrt' } }), 'method'],
  ['an empty name', denseSpec({ name: '' }), 'name'],
  ['two features of one name', { features: [twice, twice] }, 'twice'],
  ['a token as a dense fill', denseSpec({ fill: 'none' }), 'fill'],
  ['a clip whose ends cross', denseSpec({ clip: { min: 2, max: 1 } }), 'clip'],
  ['ids on a dense feature', denseSpec({ ids: { method: 'vocabulary' } }), 'ids'],
  ['normalize on vocabulary ids', sparseSpec({ normalize: { method: 'log' } }), 'normalize'],
  ['an empty separator', sparseSpec({ separator: '' }), 'separator'],
  ['a negative minCount', sparseSpec({ ids: { method: 'vocabulary', minCount: -1 } }), 'minCount'],
  ['an unknown label type', { ...denseSpec(), labels: [{ name: 'x', type: 'int8' }] }, 'labels'],
  ['a quote as the delimiter', { ...denseSpec(), input: { delimiter: '"' } }, 'delimiter'],
  ['an empty delimiter', { ...denseSpec(), input: { delimiter: '' } }, 'delimiter'],
];

for (const [name, spec, word] of BAD_SPECS) {
  test(`${name} is a bad spec`, () =>
    assertRefused(() => fit(spec, columnOf('int32', [1])), { code: 'BAD_SPEC', words: [word] }));
}

test('createEncoder refuses a spec that needs a fit', () =>
  assertRefused(() => createEncoder(sparseSpec({ name: 'city' })), { code: 'BAD_SPEC', words: ['city', /\bfit/] }));

test("the caller's spec is left as it was", async () => {
  const spec = structuredClone(clickSpec);
  await fit(spec, clickTable(clickRows(10)));
  assert.equal(spec, clickSpec);
});

test("an encoder's spec, through JSON, fits the same encoder", async () => {
  const table = clickTable(clickRows(100));
  const encoder = await fit(clickSpec, table);
  const refitted = await fit(JSON.parse(JSON.stringify(encoder.spec)), table);
  assertBatch(await refitted.encode(table), await encoder.encode(table));
});

test.run();
