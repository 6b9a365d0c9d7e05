import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';
import { collect, idsOf } from '../support/batch-columns.ts';
import { parquetOf } from '../support/columnar-files.ts';
import { newBucket } from './support/s3-buckets.ts';

test('prefixes named key=value are columns, and an object may lack one', async () => {
  const bucket = await newBucket({
    'log/day=a%2Fb c/0.csv': 'x,site\n1,p\n',
    'log/day=d2/0.parquet': await parquetOf(columnOf('int32', [2])),
  });
  const names = ['x', 'day', 'site'];
  const spec = { input: { absentColumns: 'missing' }, features: names.map((name) => ({ name, kind: 'sparse' })) };
  const encoder = await fit(spec, bucket.url('log'));
  const batches = await collect(encoder.batches(bucket.url('log/day=*')));
  assert.equal(
    names.map((name) => idsOf(batches, name).map((ids) => encoder.decode(name, ids).join())),
    [
      ['1', '2'],
      ['a/b c', 'd2'],
      ['p', ''],
    ],
  );
});

test.run();
