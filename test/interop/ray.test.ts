// serrate.ray on a cluster of two nodes, over MinIO and over a shared folder.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runSerrate } from '../support/processes.ts';
import { contentsOf, scratchFolder, scratchPath } from '../support/scratch.ts';
import { isRunning, runDriver, runsSoFar, startCluster } from './support/ray-cluster.ts';
import { newBucket } from './support/s3-buckets.ts';
import { withProxy } from './support/s3-proxy.ts';

const SHARDS = 4;
const sample = (seed) => runSerrate(['sample', '--rows', 3000 + seed, '--seed', seed]).stdout;
const days = Object.fromEntries([0, 1, 2, 3].map((day) => [`logs/day_${day}.tsv`, sample(day)]));

function inOneProcess(input, spec) {
  const encoder = scratchPath('encoder');
  runSerrate(['fit', input, '--spec', spec, '--out', encoder]);
  const rows = runSerrate(['encode', input, '--encoder', encoder, '--format', 'csv']).stdout;
  return { encoder: contentsOf(encoder), rows };
}

const expected = inOneProcess(join(scratchFolder(days), 'logs'), 'criteo');

function assertSame(encoder, parts, { encoder: expectedEncoder, rows }) {
  assert.equal(Object.keys(encoder).sort(), Object.keys(expectedEncoder).sort());
  for (const [name, bytes] of Object.entries(encoder)) assert.ok(bytes.equals(expectedEncoder[name]), name);
  const names = Object.keys(parts).sort();
  assert.equal(
    names,
    Array.from({ length: SHARDS }, (_, shard) => `part-0000${shard}.csv`),
  );
  const texts = names.map((name, at) => String(parts[name]).slice(at === 0 ? 0 : parts[name].indexOf('\n') + 1));
  assert.ok(texts.join('') === rows, 'the rows differ');
}

async function drive(args, { status = 0, cwd } = {}) {
  const result = await runDriver(args, cwd);
  assert.is(result.status, status, result.stderr);
  return result;
}

const cli = (action, ...args) => ['-m', 'serrate.ray', action, '--shards', SHARDS, ...args];
const fitOn = ({ url }) => cli('fit', url('logs/day_*.tsv'), '--spec', 'criteo', '--out', url('encoder'));
const encodeOn = ({ url }) =>
  cli('encode', url('logs/'), '--encoder', url('encoder'), '--format', 'csv', '--out', url('rows'));
const stepsOf = (runs) => runs.map(({ step }) => step).sort();
const shardsOf = (action) => Array.from({ length: SHARDS }, (_, shard) => `${action} ${shard}/${SHARDS}`);

/** Holds each shard back until both nodes have one, or a quick node could take them all. */
function onBothNodes() {
  const folder = scratchFolder();
  const meet = `touch ${folder}/$NODE_NAME; until [ -e ${folder}/head -a -e ${folder}/other ]; do sleep 0.1; done`;
  return `--command=sh -c 'case "$* " in *"/${SHARDS} "*) ${meet};; esac; exec serrate "$@"' sh`;
}

const stopCluster = await startCluster();
test.after(stopCluster);

test('both nodes fit and encode over S3 as one process does, and existing output is refused before any work', async () => {
  const bucket = await newBucket(days);
  const fitted = await drive([...fitOn(bucket), onBothNodes()]);
  const encoded = await drive([...encodeOn(bucket), onBothNodes()]);
  assertSame(await bucket.contents('encoder/'), await bucket.contents('rows/'), expected);
  assert.equal(stepsOf(fitted.runs), [...shardsOf('fit'), 'merge']);
  for (const { runs } of [fitted, encoded]) {
    const shards = runs.filter(({ step }) => step.endsWith(`/${SHARDS}`));
    assert.equal([...new Set(shards.map(({ node }) => node))].sort(), ['head', 'other']);
    assert.ok(runs.every(({ args }) => args.includes('--threads=1')));
  }
  assert.match(fitted.stderr, /merge: Merged the counts of 12,006 rows/);
  assert.equal(await bucket.contents('_'), {});

  for (const args of [fitOn(bucket), encodeOn(bucket)]) {
    const { stderr, runs } = await drive(args, { status: 1 });
    assert.match(stderr, /serrate\.ray: s3:\S+ it exists already/);
    assert.equal(runs, []);
  }
  await bucket.put('rows/part-00001.csv', 'old');
  await drive([...encodeOn(bucket), '--overwrite']);
  assertSame(await bucket.contents('encoder/'), await bucket.contents('rows/'), expected);
});

/**
 * Runs a driver whose commands reach S3 through a proxy. Each trap leaves one upload of its step unanswered, so that
 * the command is certainly at work and cannot end by itself, and kills the command or its worker.
 */
async function driveWithKills(args, traps) {
  const killed = new Map();
  const choose = ({ kind, path }) => {
    for (const [step, { pid }] of killed) {
      if (runsSoFar().filter((run) => run.step === step).length > 1 && isRunning(pid)) killed.get(step).raced = true;
    }
    const trap = traps.find((one) => !killed.has(one.step) && one.kind === kind && one.path.test(path));
    if (trap === undefined) return undefined;
    const run = runsSoFar().findLast(({ step }) => step === trap.step);
    killed.set(trap.step, { pid: run.pid, wasRunning: isRunning(run.pid), raced: false });
    process.kill(trap.victim === 'worker' ? run.workerPid : run.pid, 'SIGKILL');
    return (incoming) => incoming.on('error', () => {});
  };
  const command = () => `--command=env AWS_ENDPOINT_URL=${process.env.AWS_ENDPOINT_URL} serrate`;
  const { runs } = await withProxy(choose, () => drive([...args, command()]));
  for (const { step, tries = 2 } of traps) {
    const { pid, ...seen } = killed.get(step) ?? {};
    assert.equal(seen, { wasRunning: true, raced: false }, step);
    assert.not.ok(isRunning(pid), `${step} outlived its task`);
    assert.is(runs.filter((run) => run.step === step).length, tries, step);
  }
}

test('the result is the same when workers and commands are killed midway', async () => {
  const bucket = await newBucket(days);
  await driveWithKills(fitOn(bucket), [
    { step: 'fit 0/4', victim: 'worker', kind: 'part', path: /parts\/0\/counts-9/ },
    { step: 'fit 2/4', victim: 'command', kind: 'complete', path: /parts\/2\/counts-9/ },
    // The second try is refused, as the first left files, and the third replaces them.
    { step: 'merge', victim: 'worker', kind: 'complete', path: /\/encoder\/manifest/, tries: 3 },
  ]);
  await driveWithKills(encodeOn(bucket), [
    { step: 'encode 1/4', victim: 'worker', kind: 'part', path: /part-00001/ },
    { step: 'encode 3/4', victim: 'command', kind: 'part', path: /part-00003/ },
  ]);
  assertSame(await bucket.contents('encoder/'), await bucket.contents('rows/'), expected);
  const unfinished = await bucket.unfinished();
  for (const shard of [1, 3]) assert.ok(unfinished.includes(`rows/part-0000${shard}.csv`), String(unfinished));
});

const spec = {
  labels: ['click'],
  features: [
    { name: 'price', kind: 'dense' },
    { name: 'item', kind: 'sparse' },
  ],
};
const clicks = `click,price,item\n${Array.from({ length: 5000 }, (_, row) => `${row % 2},${row},i${row % 97}\n`).join('')}`;
const python = (source) => ['-c', `import serrate, serrate.ray\nspec = ${JSON.stringify(spec)}\n${source}`];

test('a dict, relative paths and fewer files than shards work in a shared folder, with one count of the text', async () => {
  const cwd = scratchFolder({ 'clicks.csv': clicks, 'spec.json': JSON.stringify(spec) });
  // Notes whether each run finds the counts there when it starts.
  const noting = `for a; do case $a in --index=*) test -f "\${a#*=}"; echo $? >>${cwd}/uncounted;; esac; done; exec serrate "$@"`;
  const script = `options = {"shards": ${SHARDS}, "command": ["sh", "-c", ${JSON.stringify(noting)}, "sh"]}
serrate.ray.fit("*.csv", spec, "out/encoder", **options)
serrate.ray.encode(["clicks.csv"], "out/encoder", "out/rows", format="csv", **options)
print(open("uncounted").read().replace("\\n", ""))`;
  const { stdout } = await drive(python(script), { cwd });
  assert.match(stdout, /^1000010000$/m);
  const [encoder, rows] = ['encoder', 'rows'].map((name) => contentsOf(join(cwd, 'out', name)));
  assertSame(encoder, rows, inOneProcess(join(cwd, 'clicks.csv'), join(cwd, 'spec.json')));
  assert.equal(readdirSync(join(cwd, 'out')).sort(), ['encoder', 'rows']);
});

test('what another job writes to the same place meanwhile is not replaced', async () => {
  const cwd = scratchFolder({ 'ours.csv': clicks, 'theirs.csv': 'click,price,item\n1,2,other\n' });
  writeFileSync(join(cwd, 'spec.json'), JSON.stringify(spec));
  const theirs = inOneProcess(join(cwd, 'theirs.csv'), join(cwd, 'spec.json'));
  // Each task is overtaken just before it starts.
  const overtaking = `cd ${cwd}; case $1 in
  merge) serrate fit theirs.csv --spec spec.json --out encoder;;
  encode) serrate encode theirs.csv --encoder encoder --format csv --shard 0/1 --out rows;;
esac 2>/dev/null; exec serrate "$@"`;
  const script = `options = {"shards": 1, "command": ["sh", "-c", ${JSON.stringify(overtaking)}, "sh"]}
try: serrate.ray.fit("ours.csv", spec, "encoder", **options)
except serrate.SerrateError as error: print("refused", error)
try: serrate.ray.encode("ours.csv", "encoder", "rows", format="csv", **options)
except serrate.SerrateError as error: print("refused", error)`;
  const { stdout } = await drive(python(script), { cwd });
  assert.match(stdout, /^refused merge .*exists already/m);
  assert.match(stdout, /^refused encode 0\/1 .*exists already/m);
  assert.equal(contentsOf(join(cwd, 'encoder')), theirs.encoder);
  assert.is(String(contentsOf(join(cwd, 'rows'))['part-00000.csv']), theirs.rows);
});

test('bad data and usage reach the caller and are not retried, and a failed merge keeps its parts', async () => {
  const files = { 'a.csv': clicks, 'b.csv': `${clicks}1,free,i1\n`, 'spec.json': JSON.stringify(spec) };
  const cwd = scratchFolder({ ...files, 'taken/notes.txt': 'mine' });
  // The shard of the good file would never end by itself.
  writeFileSync(join(cwd, 'slow'), 'case "$*" in *--shard=0/2*) exec serrate "$@";; esac\nexec sleep 600\n');
  const script = `import json
def refusal(inputs="a.csv", spec="spec.json", out="encoder", **options):
    try: serrate.ray.fit(inputs, spec, out, **{"shards": 1, **options})
    except serrate.SerrateError as error: return str(error)
print(json.dumps([
    refusal(["b.csv", "a.csv"], shards=2, command=["sh", "${cwd}/slow"]),
    refusal(flags=["--colour"]),
    refusal(spec={"features": 1}),
    refusal(out="taken", overwrite=True),
    refusal(command="absent-serrate"),
    refusal(command=["sh", "-c", "kill -9 $$"], ray_options={"max_retries": 1}),
    refusal(flags=["--threads=2"]),
    refusal(shards=0),
    refusal("-"),
]))`;
  const { stdout, runs } = await drive(python(script), { cwd });
  const said = JSON.parse(/^\[".*/m.exec(stdout)[0]);
  const patterns = [
    /^fit 0\/2 ended with status 1: .*b\.csv line 5002, column price/,
    /status 2: .*--colour/,
    /status 2: .*features/,
    /^merge ended .*notes\.txt.*The parts are kept/,
    /cannot run absent-serrate/,
    /ended by signal 9/,
    /flags holds --threads/,
    /shards is 0/,
    /cannot share "-"/,
  ];
  for (const [at, pattern] of patterns.entries()) assert.match(said[at], pattern);
  assert.equal(stepsOf(runs), ['fit 0/1', 'fit 0/1', 'fit 0/1', 'fit 0/2', 'merge']);
  assert.is(readdirSync(cwd).filter((name) => name.endsWith('.work')).length, 1);
  runSerrate(['merge', /"serrate merge (.*)"/.exec(said[3])[1], '--out', scratchPath('encoder')]);
});

test('only tasks that go on running are cancelled, as cancelling one that is ending can crash Ray', async () => {
  const cwd = scratchFolder({ 'a.csv': clicks, 'b.csv': clicks });
  const script = `import ray
cancelled, cancel = [], ray.cancel
ray.cancel = lambda task: (cancelled.append(task), cancel(task))
meet = "touch ${cwd}/$NODE_NAME; until [ -e ${cwd}/head -a -e ${cwd}/other ]; do sleep 0.01; done"
for shell in [f"{meet}; exit 1", 'case "$*" in *--shard=0/2*) exit 1;; esac; exec sleep 600']:
    try: serrate.ray.fit(["a.csv", "b.csv"], spec, "encoder", shards=2, command=["sh", "-c", shell, "sh"])
    except serrate.SerrateError: print("cancelled", len(cancelled))`;
  const { stdout } = await drive(python(script), { cwd });
  assert.equal(stdout.match(/^cancelled \d+$/gm), ['cancelled 0', 'cancelled 1']);
});

test.run();
