// Options, the output as a whole, scratch files and the command.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { tableFromArrays } from 'apache-arrow';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parquetOf } from '../support/columnar-files.ts';
import { build, csvOf, historiesOf, KEYS, rowsOf } from '../support/histories.ts';
import { packageRoot, runProgram, runSerrate } from '../support/processes.ts';
import { parquetColumns } from '../support/read-back.ts';
import { assertRefused, errorOf } from '../support/refusals.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { until } from '../support/until.ts';

const EVENTS = csvOf('user,time,item', 'ann,3,c', 'bob,1,x', 'ann,1,a', 'ann,2,b');
const FLAGS = ['--by', 'user', '--order-by', 'time'];

// Its name would be a pattern, a partition and the end of a string, if anything took it for one.
const temporary = join(scratchFolder(), "c0=1/it's [a]*");
mkdirSync(temporary, { recursive: true });
process.env.TMPDIR = temporary;
test.after.each(() => assert.equal(readdirSync(temporary), []));

const scratchHas = (name) => readdirSync(temporary).some((folder) => existsSync(join(temporary, folder, name)));

function manyEvents(count) {
  const numbers = new Int32Array(count).map((_, at) => at);
  return tableFromArrays({ user: numbers.map((at) => at % 1000), time: numbers.map((at) => at % 7), item: numbers });
}

test('mistakes in the options are refused with their cure', async () => {
  const cases = [
    [{ per: 'event' }, 'options.maxLength'],
    [{ stride: 2 }, 'options.maxLength'],
    [{ per: 'event', maxLength: 2, stride: 2 }, 'options.stride'],
    [{ maxLength: 2, minLength: 3 }, 'options.minLength'],
    [{ holdOut: 3 }, 'options.holdOut'],
    [{ orderBy: 'user' }, 'options.orderBy'],
    [{ maxlength: 2 }, 'Did you mean "maxLength"'],
    [{ sequences: ['item', 'item'] }, 'item_history'],
    [{ out: dirname(EVENTS), overwrite: true }, 'would destroy'],
  ];
  for (const [options, word] of cases)
    await assertRefused(() => build(EVENTS, options), { code: 'BAD_OPTION', words: [word] });
  for (const options of [{ by: 'usr' }, { orderBy: 'usr' }, { sequences: ['usr'] }])
    await assertRefused(() => build(EVENTS, options), {
      code: 'BAD_DATA',
      column: 'usr',
      words: ['"user"', 'options'],
    });
});

test('a source with nothing to collect is refused', async () => {
  const parquet = scratchFile('more.parquet', parquetOf(manyEvents(1)));
  const cases = [
    [csvOf('user,time,item'), 'no events'],
    [scratchFile('empty.csv', ''), 'no events'],
    [csvOf('user,time', 'ann,1'), 'sequences'],
    [[EVENTS, parquet], 'one format'],
  ];
  for (const [source, word] of cases) await assertRefused(() => build(source), { code: 'BAD_DATA', words: [word] });
});

test('earlier histories are replaced only on request, whole, and never by a failure', async () => {
  const out = scratchPath('out');
  const [{ path }] = (await build(EVENTS, { out, holdOut: 2 })).files;
  const before = readFileSync(path);
  await assertRefused(() => build(EVENTS, { out }), { code: 'IO', words: ['overwrite'] });
  await assertRefused(() => build(csvOf('user,time,item', 'ann,,a'), { out, overwrite: true }), { code: 'BAD_DATA' });
  assert.equal(readFileSync(path), before);
  await build(EVENTS, { out, overwrite: true });
  assert.equal(readdirSync(dirname(out), { recursive: true }), ['out', 'out/part-00000.parquet']);
  const other = scratchFolder({ 'notes.txt': 'mine' });
  await assertRefused(() => build(EVENTS, { out: other, overwrite: true }), { code: 'IO', words: ['notes.txt'] });
});

test('the bytes are the same for any count of threads, and users are not in the order of their ids', async () => {
  const source = manyEvents(40_000);
  const bytesWith = async (threads) => readFileSync((await build(source, { threads })).files[0].path);
  assert.ok((await bytesWith(1)).equals(await bytesWith(4)));
  const early = parquetColumns((await build(source)).files[0].path).user.slice(0, 500);
  const low = early.filter((user) => user < 500n).length;
  assert.ok(low > 200 && low < 300, `${low} of the first 500 users have low ids`);
});

test('an abort at any stage throws its reason and leaves nothing', async () => {
  const source = manyEvents(300_000);
  for (const stage of ['.', 'events', 'sorted']) {
    const [out, stop] = [scratchPath('out'), new AbortController()];
    const failure = errorOf(() => build(source, { out, signal: stop.signal, per: 'event', maxLength: 100 }));
    await until(() => scratchHas(stage));
    stop.abort(new Error('enough'));
    assert.is(await failure, stop.signal.reason);
    assert.equal([...readdirSync(dirname(out)), ...readdirSync(temporary)], []);
  }
});

test('a worker that is terminated while DuckDB sorts leaves the process running, and nothing else', async () => {
  const [source, out] = [scratchFile('events.parquet', parquetOf(manyEvents(300_000))), scratchPath('out')];
  const options = { ...KEYS, out, per: 'event', maxLength: 100 };
  const script = `require(${JSON.stringify(join(packageRoot, 'dist/index.js'))}).buildHistories(...${JSON.stringify([source, options])})`;
  const worker = new Worker(script, { eval: true, execArgv: [] });
  await until(() => scratchHas('sorted'));
  await worker.terminate();
  assert.equal([...readdirSync(dirname(out)), ...readdirSync(temporary)], []);
});

test('an iterable and a custom source are read', async () => {
  const table = manyEvents(3);
  const expected = await historiesOf(table);
  assert.is(expected.length, 3);
  assert.equal(await historiesOf(table.batches.values()), expected);
  const custom = { splits: () => [{ rows: 3 }], read: () => table };
  assert.equal(await historiesOf(custom, { sequences: ['item'] }), expected);
  assert.equal(await historiesOf({ ...custom, columns: table.schema.names }), expected);
});

test('where leaves events out before any is held out, and they are counted', async () => {
  const { events, filteredRows, files } = await build(EVENTS, { where: "time < 3 && user == 'ann'", holdOut: 1 });
  assert.equal([events, filteredRows], [2, 2]);
  assert.equal(
    files.map(({ path }) => rowsOf(path)),
    [[{ user: 'ann', item_history: ['a'] }], [{ user: 'ann', item_history: ['a', 'b'] }]],
  );
  await assertRefused(() => build(EVENTS, { where: 'time > 9' }), { code: 'BAD_DATA', words: ['left out 4'] });
  const lines = scratchFile('events.jsonl', '{"user": 1, "time": 1, "item": 5}\n{"user": 1, "time": 2, "item": 6}');
  assert.equal(await historiesOf(lines, { where: 'item > 5' }), [{ user: 1n, item_history: [6n] }]);
});

test('the command reads standard input, and says what it wrote', () => {
  const out = scratchPath('out');
  const flags = [...FLAGS, '--out', out, '--hold-out', 1, '--max-length', 2, '--memory-limit', '1GiB'];
  const { stderr } = runSerrate(['histories', '-', ...flags], { input: readFileSync(EVENTS) });
  assert.match(stderr, 'Grouped 4 events of 2 users.');
  assert.match(stderr, `Wrote 2 rows to ${out}/test/part-00000.parquet.`);
  assert.equal(rowsOf(`${out}/train/part-00000.parquet`), [{ user: 'ann', item_history: ['a', 'b'] }]);
  runSerrate(['histories', EVENTS, ...FLAGS, '--out', scratchPath('out'), '--per', 'event'], { status: 2 });
});

test('without DuckDB the command names the package to install, and writes nothing', () => {
  const root = scratchFolder();
  for (const name of ['bin', 'dist', 'package.json'])
    cpSync(join(packageRoot, name), join(root, name), { recursive: true });
  mkdirSync(join(root, 'node_modules'));
  for (const name of readdirSync(join(packageRoot, 'node_modules')).filter((own) => own !== '@duckdb'))
    symlinkSync(join(packageRoot, 'node_modules', name), join(root, 'node_modules', name));
  const out = scratchPath('out');
  const command = [process.execPath, join(root, 'bin/serrate.js'), 'histories', EVENTS, ...FLAGS, '--out', out];
  const { status, stderr } = runProgram(command);
  assert.is(status, 1);
  assert.match(stderr, 'is not installed. Run "npm install @duckdb/node-api"');
  assert.equal(readdirSync(dirname(out)), []);
});

test.run();
