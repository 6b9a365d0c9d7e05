import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tableFromIPC } from 'apache-arrow';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect, denseOf } from '../support/batch-columns.ts';
import { range } from '../support/numbered-sources.ts';
import { CHILD_LIMIT_MS, parseJsonLines, runProgram, runSerrate, serrateCommand } from '../support/processes.ts';
import { columnsOf, parquetColumns, parquetTable } from '../support/read-back.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { denseSpec } from '../support/single-feature.ts';
import { until } from '../support/until.ts';
import { shapesColumns, shapesFile, shapesSpec } from '../support/written-files.ts';

const specFile = (spec) => scratchFile('spec.json', JSON.stringify(spec));
const numbered = (count) =>
  `x,y\n${range(count)
    .map((row) => `${row},0\n`)
    .join('')}`;
const numbers = scratchFile('numbers.csv', numbered(100));
const dense = specFile(denseSpec());
const shapes = ['encode', shapesFile, '--spec', specFile(shapesSpec), '--batch-size', 2];
const counting = ['encode', numbers, '--spec', dense, '--batch-size', 8, '--index', scratchPath('index')];
const printed = (...flags) => denseOf(parseJsonLines(runSerrate([...counting, ...flags]).stdout), 'x');

async function loaderOf(options) {
  return (await createEncoder(denseSpec())).batches(numbers, { batchSize: 8, index: scratchPath('index'), ...options });
}

test("--out's extension picks the format, and an unknown one is refused", () => {
  const out = scratchPath('rows.parquet');
  assert.match(runSerrate([...shapes, '--out', out]).stderr, `Wrote 3 rows to ${out}`);
  assert.equal(parquetColumns(out), shapesColumns);
  assert.match(runSerrate([...shapes, '--out', scratchPath('rows.parq')], { status: 2 }).stderr, '--format');
});

test('Parquet and Arrow go through a pipe', () => {
  const piped = (format) =>
    Buffer.from(runSerrate([...shapes, '--format', format], { encoding: 'latin1' }).stdout, 'latin1');
  assert.equal(columnsOf(parquetTable(piped('parquet'))), shapesColumns);
  assert.equal(columnsOf(tableFromIPC(piped('arrow'))).rows, [2, 1]);
});

test('escaped formulas are counted, and --no-escape-formulas leaves them', () => {
  const args = [...shapes, '--format', 'csv', '--features', 'user', '--mode', 'predict', '--keep', 'note'];
  const { stdout, stderr } = runSerrate(args);
  assert.is(stdout, `user,note\n7,'=1+1\n0,"a,""b"""\n9,plain\n`);
  assert.match(stderr, /escaped.*: 1\./);
  assert.match(runSerrate([...args, '--no-escape-formulas']).stdout, '7,=1+1\n');
});

test('--keep all and --debug fill kept', () => {
  const [{ kept }] = parseJsonLines(runSerrate([...counting, '--keep', 'all', '--debug']).stdout);
  assert.equal(Object.keys(kept), ['x', 'y', '__features__']);
  assert.equal(kept.x, range(8).map(String));
});

test('--shard writes a part a rank, with every row once', () => {
  const out = scratchPath('out');
  for (const rank of [0, 1]) runSerrate([...counting, '--shard', `${rank}/2`, '--out', out, '--format', 'parquet']);
  assert.equal(readdirSync(out), ['part-00000.parquet', 'part-00001.parquet']);
  const rows = readdirSync(out).flatMap((name) => parquetColumns(join(out, name)).x);
  assert.equal(
    rows.sort((a, b) => a - b),
    range(100),
  );
  assert.match(runSerrate([...counting, '--shard', '2/2'], { status: 2 }).stderr, '0/4');
});

test('the shuffle flags give what the options give', async () => {
  const options = { shuffle: { rows: 16 }, seed: 3, epoch: 2, shard: { index: 1, count: 2 }, dropRemainder: true };
  const flags = '--shuffle-rows 16 --seed 3 --epoch 2 --shard 1/2 --drop-remainder'.split(' ');
  assert.equal(printed(...flags), denseOf(await collect(await loaderOf(options)), 'x'));
  assert.not.equal(printed('--mode', 'train'), range(100));
  assert.equal(printed('--mode', 'train', '--no-shuffle'), range(100));
});

test("--resume goes on from a loader's state", async () => {
  const loader = await loaderOf({});
  for await (const _ of loader) break;
  assert.equal(printed('--resume', scratchFile('state.json', JSON.stringify(loader.state()))), range(100).slice(8));
  assert.match(runSerrate([...counting, '--resume', numbers], { status: 2 }).stderr, 'not JSON');
});

const manyRows = numbered(600_000);
const many = scratchFile('many.csv', manyRows);

for (const format of ['parquet', 'csv', 'arrow']) {
  test(`${format}: running out of room leaves nothing`, () => {
    const out = scratchPath(`rows.${format}`);
    const limited = ['bash', '-c', 'trap "" XFSZ; ulimit -f 64; exec "$@"', 'bash', ...serrateCommand];
    const { status, stderr } = runProgram([...limited, 'encode', many, '--spec', dense, '--out', out]);
    assert.is(status, 1);
    assert.match(stderr, `${out}: cannot write it`);
    assert.equal(readdirSync(dirname(out)), []);
  });
}

for (const signal of ['SIGTERM', 'SIGKILL']) {
  test(`${signal} during a write leaves nothing under the final name`, async () => {
    const out = scratchPath('rows.arrow');
    const [program, ...args] = [...serrateCommand, 'encode', '-', '--spec', dense, '--out', out];
    const child = spawn(program, args, { stdio: ['pipe', 'ignore', 'ignore'], timeout: CHILD_LIMIT_MS });
    const exited = once(child, 'exit');
    // The input is never ended, and the child dies while it is open.
    child.stdin.on('error', () => {}).write(manyRows);
    const names = () => readdirSync(dirname(out));
    const isWriting = () => names().some((name) => statSync(join(dirname(out), name)).size > 0);
    await until(
      () => isWriting() || child.exitCode !== null,
      () => 'the write never began',
    );
    assert.ok(isWriting(), 'the write began');
    child.kill(signal);
    await exited;
    assert.equal(
      names().filter((name) => signal === 'SIGTERM' || !name.startsWith('.')),
      [],
    );
  });
}

test.run();
