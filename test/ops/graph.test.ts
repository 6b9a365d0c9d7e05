import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { modelOf } from '../../dist/jobs/encoder/encoder.js';
import { graphOf } from '../../dist/plan/graph.js';
import { makePlan } from '../../dist/plan/plan.js';
import { columnOf, tableOf } from '../support/arrow-tables.ts';
import { idsOf } from '../support/batch-columns.ts';
import { packageRoot } from '../support/processes.ts';
import { assertRefused } from '../support/refusals.ts';
import { denseSpec, sparseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const tags = (name, more) => ({ name, column: 'x', kind: 'sparse', separator: '|', ...more });
const sharing = {
  features: [
    tags('listed', { ids: { method: 'vocabulary', values: ['1', '2'] } }),
    tags('other', { column: 'y', ids: { method: 'identity' } }),
    tags('reversed', { ids: { method: 'vocabulary', values: ['2', '1'] } }),
    tags('plain', { ids: { method: 'identity' } }),
    tags('again', { ids: { method: 'identity' } }),
  ],
};

test('features share the nodes that they have in common, and no others', async () => {
  const { nodes } = graphOf(makePlan(modelOf(await createEncoder(sharing)), { mode: 'predict' }));
  const count = (name) => nodes.filter(({ op }) => op.op === name).length;
  assert.equal(['splitValues', 'lookup', 'identity'].map(count), [2, 2, 2]);
});

testEveryVariant('a shared result outlives the features between its readers', async (options) => {
  const rows = [
    { x: '1||2', y: '7|8|9|10' },
    { x: null, y: '11|12' },
    { x: '2', y: null },
  ];
  const batch = await (await createEncoder(sharing, options)).encode(tableOf({ x: 'utf8', y: 'utf8' }, rows));
  assert.equal(
    sharing.features.map(({ name }) => idsOf(batch, name)),
    [
      [[2, 3], [], [3]],
      [[7, 8, 9, 10], [11, 12], []],
      [[3, 2], [], [2]],
      [[1, 2], [], [2]],
      [[1, 2], [], [2]],
    ],
  );
});

testEveryVariant('a bad part of a cross is named by its own column', async (options) => {
  const spec = sparseSpec({ columns: ['a', 'b'], separator: ',', ids: { method: 'hash', buckets: 9 } });
  const encoder = await createEncoder(spec, options);
  const rows = tableOf({ a: 'utf8', b: 'utf8' }, [{ a: '1', b: '[7, 8]' }]);
  await assertRefused(() => encoder.encode(rows), { code: 'BAD_DATA', column: 'b', words: ['looks like a list'] });
});

test('the addon has every normalisation that the schema allows, and each changes the numbers', async () => {
  const schema = JSON.parse(readFileSync(join(packageRoot, 'spec.schema.json'), 'utf8'));
  const choices = schema.properties.features.items.oneOf[0].properties.normalize.oneOf;
  const column = columnOf('float64', [3, 20, 700]);
  const results = new Set([[3, 20, 700].join()]);
  for (const { properties } of choices) {
    const encoder = await fit(denseSpec({ normalize: { method: properties.method.const } }), column);
    results.add(encoder.encodeSync(column).dense.values.join());
  }
  assert.ok(choices.length > 0);
  assert.is(results.size, choices.length + 1);
});

testEveryVariant('a fitted quantile falls in the bucket that it opens, after a logarithm too', async (options) => {
  const values = Array.from({ length: 4096 }, (_, at) => 1 + at * 1.37);
  const spec = sparseSpec({ normalize: { method: 'log' }, ids: { method: 'buckets', quantiles: values.length } });
  const column = columnOf('float64', values);
  const batch = await (await fit(spec, column, options)).encode(column);
  assert.equal(idsOf(batch, 'x').flat(), [...values.keys()]);
});

test.run();
