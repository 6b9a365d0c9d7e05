import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parseJsonLines, runSerrate } from '../support/processes.ts';
import { scratchFile } from '../support/scratch.ts';

const LOG = 'click,day,item,genres\n1,2024-03-01,007,a|b\n0,2024-03-02,7,b\n';
const DRAFT = `{
  "input": { "delimiter": "," },
  "labels": ["click"],
  "features": [
    { "name": "item", "kind": "sparse" },
    { "name": "genres", "kind": "sparse", "separator": "|" }
  ]
}
`;

test('infer prints a feature a line, says what it left out, and encode takes the draft', () => {
  const log = scratchFile('log.csv', LOG);
  const { stdout, stderr } = runSerrate(['infer', log]);
  assert.is(stdout, DRAFT);
  assert.match(stderr, /^serrate: warning: left out column "day": it holds dates/);
  const [batch] = parseJsonLines(runSerrate(['encode', log, '--spec', scratchFile('spec.json', stdout)]).stdout);
  assert.equal(batch.sparse.values, [2, 3, 3, 2, 2]);
});

test('infer reads standard input, with the input flags and --rows', () => {
  const args = ['infer', '-', '--delimiter', '~', '--columns', 'y,size', '--rows', 2];
  assert.equal(JSON.parse(runSerrate(args, { input: '1~4\n0~9\n0~large\n' }).stdout), {
    input: { delimiter: '~', columns: ['y', 'size'] },
    labels: ['y'],
    features: [{ name: 'size', kind: 'dense', normalize: { method: 'zscore' } }],
  });
});

test('infer says why it left out every column before it fails', () => {
  const { stdout, stderr } = runSerrate(['infer', '-'], { input: 'day,x\n2024-03-01,\n', status: 1 });
  assert.is(stdout, '');
  for (const words of ['column "day"', 'column "x"', 'no column makes a feature']) assert.match(stderr, words);
});

test.run();
