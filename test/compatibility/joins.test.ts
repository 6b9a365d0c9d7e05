// fixtures/joins is the encoder of one join, over these rows:
//   item,price,tags,note
//   1,0.5,a|b,x
//   2,,b,y
import { fileURLToPath } from 'node:url';
import { loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { denseOf, idsOf } from '../support/batch-columns.ts';

test('a stored encoder still joins its table', async () => {
  const encoder = await loadEncoder(fileURLToPath(new URL('fixtures/joins', import.meta.url)));
  const batch = encoder.encodeSync([{ item: 2 }, { item: 3 }, { item: 1 }]);
  assert.equal(denseOf(batch, 'price'), [-1, -1, 0.5]);
  assert.equal(idsOf(batch, 'tags'), [[2], [], [3, 2]]);
});

test.run();
