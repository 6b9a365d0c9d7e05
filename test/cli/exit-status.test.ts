// `runSerrate` also fails any run that prints a stack trace.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runSerrate } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { denseSpec } from '../support/single-feature.ts';

const [BAD_DATA_OR_IO, BAD_USAGE] = [1, 2];

const cwd = scratchFolder({
  'good.csv': 'x\n1\n',
  'bad.csv': 'x\n1\nfree\n',
  'spec.json': JSON.stringify(denseSpec()),
  'misspelt.json': JSON.stringify(denseSpec({ fil: 0 })),
  'broken.json': '{"features": [',
  'comma.json': '{\n  "features": [\n    {"name": "x" "kind": "dense"}\n  ]\n}',
  'damaged/manifest.json': '{',
});

/** Each is the arguments, the exit status and what standard error must hold. */
const FAILURES = [
  ['encode bad.csv --spec spec.json --format none', BAD_DATA_OR_IO, 'bad.csv line 3, column x: '],
  ['encode absent.csv --spec spec.json', BAD_DATA_OR_IO, 'absent.csv'],
  ['encode good.csv --spec spec.json --format jsonl --out good.csv/out.jsonl', BAD_DATA_OR_IO, 'good.csv'],
  ['encode good.csv --encoder damaged', BAD_DATA_OR_IO, 'manifest.json'],
  ['inspect absent', BAD_DATA_OR_IO, 'absent'],
  ['encoed', BAD_USAGE, 'encoed'],
  ['encode --spec spec.json', BAD_USAGE, /input/i],
  ['encode good.csv', BAD_USAGE, '--spec'],
  ['encode good.csv --spec spec.json --encoder damaged', BAD_USAGE, '--encoder'],
  ['encode good.csv --spec spec.json --bach-size 5', BAD_USAGE, '--bach-size'],
  ['encode good.csv --spec spec.json --batch-size many', BAD_USAGE, /batch-?size/i],
  ['encode good.csv --spec spec.json --format yaml', BAD_USAGE, 'jsonl'],
  ['encode good.csv --spec misspelt.json', BAD_USAGE, /\bfil\b/],
  ['encode good.csv --spec broken.json', BAD_USAGE, 'broken.json'],
  ['encode good.csv --spec comma.json', BAD_USAGE, /comma.json line 3: .*column 18: comma expected/],
  ['fit good.csv --spec spec.json', BAD_USAGE, '--out'],
  ['sample --rows many --out sample.tsv', BAD_USAGE, 'rows'],
];

for (const [command, status, message] of FAILURES) {
  test(`serrate ${command} exits with ${status}`, () => {
    const { stdout, stderr } = runSerrate(command.split(' '), { cwd, status });
    assert.match(stderr, message, `${message} is not in: ${stderr}`);
    assert.is(stdout, '');
  });
}

test('a device that fails exits with 1', () => {
  const env = { ...process.env, SERRATE_TEST_GPU: 'failing' };
  const args = 'encode good.csv --spec spec.json --device cuda'.split(' ');
  assert.match(runSerrate(args, { cwd, env, status: BAD_DATA_OR_IO }).stderr, /cuda|gpu/i);
});

test('--help lists every command', () => {
  const { stdout } = runSerrate(['--help']);
  for (const command of ['sample', 'fit', 'encode', 'inspect', 'doctor']) assert.match(stdout, command);
});

test.run();
