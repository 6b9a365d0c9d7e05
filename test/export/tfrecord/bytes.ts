import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf, tableOf } from '../../support/arrow-tables.ts';
import { namesIn, ratingsTable, tfRecords, treeOf } from '../../support/exports.ts';
import { range } from '../../support/numbered-sources.ts';
import { identity, rowsOf } from '../../support/sampling-specs.ts';
import { crc32c, valuesByRecord, valuesOf } from '../../support/tfrecord.ts';
import { testEveryVariant } from '../../support/variants.ts';

const example = tableOf({ id: 'int32', y: 'float64' }, rowsOf({ id: [3, 300], y: [1, 0] }));
const EXAMPLE_HEX = `24 00 00 00 00 00 00 00  42 2b 80 4d
  0a 22  0a 0d 0a 02 69 64 12 07 1a 05 0a 03 03 ac 02
         0a 11 0a 01 79 12 0c 12 0a 0a 08 00 00 80 3f 00 00 00 00
  9d 8c 3a 97`.replace(/\s/g, '');

const schemaBlock = (name, type) => `feature {
  name: "${name}"
  type: ${type}
  presence {
    min_fraction: 1.0
  }
  shape {
    dim {
      size: 2
    }
    dim {
      size: 1
    }
  }
}
`;

test("the tests' own CRC-32C gives the standard check value", () => {
  assert.is(crc32c(Buffer.from('123456789')), 0xe3069283);
});

testEveryVariant('a record spelled out byte by byte, with and without a spec', async (options) => {
  for (const spec of [undefined, { features: [identity('id')], labels: ['y'] }]) {
    const { train } = await tfRecords({ train: example, spec, prebatch: 2, ...options });
    assert.equal(
      train.files.map((file) => readFileSync(file, 'hex')),
      [EXAMPLE_HEX],
    );
  }
});

testEveryVariant('checksums and lengths are right for records of every size', async (options) => {
  // A value takes a byte, so these cross each step at which a length takes another.
  const lists = [...range(140), ...range(16_390, 16_362)].map((size) => range(size).map((at) => at % 128));
  const train = columnOf(
    'list<int32>',
    lists.filter((list) => list.length < 140 || list.length % 3 === 0),
  );
  const result = await tfRecords({ train, spec: { features: [identity('x')] }, prebatch: 1, parts: 1, ...options });
  const expected = [...train.getChild('x')].map((list) => list.toArray().join());
  assert.equal(valuesByRecord(result.train.files, 'x')[0].map(String), expected);
});

test('the schema lists the features by name', async () => {
  const { out, schema, features, prebatch } = await tfRecords({ train: example.select(['y', 'id']), prebatch: 2 });
  assert.is(schema, join(out, 'transformed_metadata/schema.pbtxt'));
  assert.is(readFileSync(schema, 'utf8'), schemaBlock('id', 'INT') + schemaBlock('y', 'FLOAT'));
  assert.is(prebatch, 2);
  assert.equal(features, [
    { name: 'id', type: 'int64', shape: [2, 1] },
    { name: 'y', type: 'float32', shape: [2, 1] },
  ]);
});

test('any text is a name', async () => {
  const names = ['__proto__', 'a/b', '..', 'é "\\', 'n'.repeat(200)];
  const train = tableOf(Object.fromEntries(names.map((name) => [name, 'int32'])), [
    Object.fromEntries(names.map((name, at) => [name, at])),
  ]);
  const result = await tfRecords({ train, prebatch: 1 });
  assert.equal(
    names.flatMap((name) => valuesOf(result.train, name)),
    range(5),
  );
});

test('gzip holds the same bytes under longer names, and the thread count changes none', async () => {
  const options = { train: ratingsTable(20_003), eval: ratingsTable(9), prebatch: 4, parts: 2 };
  const plain = treeOf((await tfRecords({ ...options, threads: 1 })).out);
  const { out, train } = await tfRecords({ ...options, threads: 3, gzip: true });
  const parts = Object.keys(plain).filter((name) => name.includes('part-'));
  assert.equal(namesIn(out), [...parts.map((name) => `${name}.gz`), 'transformed_metadata/schema.pbtxt'].sort());
  assert.is(train.files[1], join(out, 'train/part-r-00001.gz'));
  for (const name of parts) assert.ok(gunzipSync(readFileSync(join(out, `${name}.gz`))).equals(plain[name]), name);
});
