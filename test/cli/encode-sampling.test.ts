import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { denseOf, idsOf } from '../support/batch-columns.ts';
import { parseJsonLines, runSerrate } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';

const NEGATIVES = 40;
const spec = {
  features: [
    { name: 'user', kind: 'sparse' },
    { name: 'item', kind: 'sparse', ids: { method: 'identity' } },
    { name: 'price', kind: 'dense' },
  ],
  sampler: { type: 'negative', items: 'items.csv', id: 'item', features: ['item', 'price'], count: NEGATIVES },
};
const folder = scratchFolder({
  'specs/spec.json': JSON.stringify(spec),
  'specs/items.csv': 'item,price\n1,10\n2,20\n3,30\n4,40\n',
  'clicks.csv': 'user,item\na,1\nb,2\n',
});
const command = ['encode', join(folder, 'clicks.csv'), '--spec', join(folder, 'specs/spec.json'), '--mode', 'train'];

test('--mode train samples from a table beside the spec file', () => {
  const [{ rows, items }] = parseJsonLines(runSerrate(command).stdout);
  const ids = idsOf(items, 'item').flat();
  assert.equal([rows, items.rows], [2, 2 + NEGATIVES]);
  assert.equal(
    [ids.slice(0, rows).sort(), [...new Set(ids.slice(rows))].sort()],
    [
      [1, 2],
      [1, 2, 3, 4],
    ],
  );
  assert.equal(
    denseOf(items, 'price'),
    ids.map((id) => 10 * id),
  );
});

test('the summary shows the items and their probabilities', () => {
  const { stdout } = runSerrate([...command, '--format', 'none']);
  assert.match(stdout, /First batch: 2 rows.*itemProbabilities, 42 float32 \[0\.25, .*Its items: 42 rows\n +dense /s);
});

test.run();
