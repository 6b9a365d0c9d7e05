import { join } from 'node:path';
import { createEncoder, loadEncoder, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertNoExport, recordIo } from '../../support/exports.ts';
import { readRecords } from '../../support/recordio.ts';
import { assertRefused } from '../../support/refusals.ts';
import { identity } from '../../support/sampling-specs.ts';
import { scratchFile, scratchPath } from '../../support/scratch.ts';
import { testEveryVariant } from '../../support/variants.ts';

const sized = (name, size, more) => identity(name, { ids: { method: 'identity', size }, ...more });
const spec = {
  labels: ['y'],
  features: [
    { name: 'user', kind: 'sparse' },
    { name: 'place', kind: 'dense', separator: '|', width: 2 },
    identity('genres', { separator: '|' }),
    { name: 'price', kind: 'dense' },
    sized('tags', 10, { separator: '|', weighted: true }),
    sized('seen', 3, { sequence: {} }),
  ],
};
const HEADER = 'y,user,place,genres,price,tags,seen\n';
const train = scratchFile(
  'train.csv',
  `${HEADER}1,ann,1.5|0,3|0|3,-2,9:0.5|1:2|9:0.25,2;0;2
0,bob,0|4,,0,4:0|5:1|5:-1,
2,bob,0|0,1,,,1
`,
);
const validate = scratchFile('validate.csv', `${HEADER}3,eve,0|0,5,0,,\n`);

/** A record from position → value. */
const recordOf = (vector, label, size = 26) => ({
  keys: Object.keys(vector).map(Number),
  values: Object.values(vector),
  shape: [size],
  label: [label],
});

async function writeRecords(encoder, options) {
  const writer = await openWriter(scratchPath('rows'), { format: 'recordio' });
  try {
    for await (const batch of encoder.batches(train, options)) await writer.write(batch);
    return readRecords(await writer.close());
  } finally {
    await writer.abort();
  }
}

testEveryVariant('features lie side by side, repeats add up and zeros are left out', async (options) => {
  const result = await recordIo({ train, validate, spec, ...options });
  assert.is(result.feature_dim, 26);
  assert.equal(
    result.features.map(({ name, offset, size }) => `${name} ${offset} ${size}`),
    ['user 0 4', 'place 4 2', 'genres 6 6', 'price 12 1', 'tags 13 10', 'seen 23 3'],
  );
  assert.equal(readRecords(result.train), [
    recordOf({ 3: 1, 4: 1.5, 6: 1, 9: 2, 12: -2, 14: 2, 22: 0.75, 23: 1, 25: 2 }, 1),
    recordOf({ 2: 1, 5: 4 }, 0),
    recordOf({ 2: 1, 7: 1, 24: 1 }, 2),
  ]);
  assert.equal(readRecords(result.validate), [recordOf({ 1: 1, 11: 1 }, 3)]);
});

test('a row of zeros is a record with no positions', async () => {
  const prices = { labels: [{ name: 'y', type: 'int64' }], features: [{ name: 'price', kind: 'dense' }] };
  const result = await recordIo({ train, spec: prices });
  assert.equal(readRecords(result.train), [recordOf({ 0: -2 }, 1, 1), recordOf({}, 0, 1), recordOf({}, 2, 1)]);
});

test('the saved encoder knows the sizes, and a writer gives the same vectors with it', async () => {
  const result = await recordIo({ train, validate, spec });
  assert.is(result.encoder, join(result.out, 'encoder'));
  const encoder = await loadEncoder(result.encoder);
  const exported = readRecords(result.train);
  assert.equal(await writeRecords(encoder, { batchSize: 2 }), exported);
  assert.equal(
    await writeRecords(encoder, { mode: 'predict' }),
    exported.map(({ label, ...vector }) => vector),
  );
  assert.equal(readRecords((await recordIo({ train, encoder })).train), exported);
});

test('a writer refuses ids whose table has no size', async () => {
  const encoder = await createEncoder({ features: [identity('genres', { separator: '|' })] });
  await assertRefused(() => writeRecords(encoder), { code: ['BAD_SPEC', 'BAD_OPTION'], words: ['genres', 'size'] });
});

test('an id past its declared size is an error', () =>
  assertNoExport(
    recordIo,
    { train, validate, spec: { labels: ['y'], features: [sized('genres', 5, { separator: '|' })] } },
    { code: 'BAD_DATA', file: validate, line: 2, column: 'genres' },
  ));

test('what the format cannot hold is refused', async () => {
  for (const [options, word] of [
    [{ spec: { ...spec, labels: ['y', { name: 'z', value: 1 }] } }, 'label'],
    [{ spec: { ...spec, sampleWeights: [{ name: 'w', column: 'y' }] } }, /weight/i],
    [{ spec: { ...spec, features: [{ name: 'seen', kind: 'dense', sequence: {} }] } }, 'seen'],
    [{ spec, customer: 'user' }, 'customer'],
  ])
    await assertNoExport(recordIo, { train, ...options }, { code: ['BAD_SPEC', 'BAD_OPTION'], words: [word] });
});
