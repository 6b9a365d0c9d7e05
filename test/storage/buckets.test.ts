import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Bucket } from '../../dist/storage/s3/bucket.js';
import { withEnvironment } from '../support/environment.ts';

// Opening a bucket sends nothing.
const openWith = (token) => withEnvironment({ AWS_SESSION_TOKEN: token }, () => Bucket.open('logs'));

test('a bucket is shared, but not kept for each token that a server has ever had', async () => {
  const first = await openWith('first');
  assert.is(await openWith('first'), first);
  assert.is.not(await openWith('second'), first);
  assert.is.not(await openWith('first'), first);
});

test.run();
