// A user's project: an empty folder outside the clone, into which the package is installed.
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import * as assert from 'uvu/assert';
import { runProgram } from '../support/processes.ts';
import { scratchFolder, scratchPath } from '../support/scratch.ts';

/** Long enough to compile the addon on one core. */
const LIMIT_MS = 25 * 60_000;
const ROWS = 3000;
const COMMAND_LINE = [
  `sample --rows ${ROWS} --out day.tsv --overwrite`,
  'fit day.tsv --spec criteo --out criteo.encoder --overwrite',
  'encode day.tsv --encoder criteo.encoder --out rows.parquet --overwrite',
  `encode day.tsv --encoder criteo.encoder --batch-size ${ROWS} --out batch.jsonl --overwrite`,
];
/** Parquet is read by a worker, whose script the package must carry. A short row makes the addon throw and catch. */
const JOB = `(async () => {
  const encoder = await serrate.fit(serrate.presets.criteo(), 'day.tsv');
  const [ids, labels] = [[], []];
  for await (const batch of encoder.batches('day.tsv', { batchSize: ${ROWS} })) ids.push(...batch.sparse.values);
  const reader = await serrate.createEncoder({ features: [{ name: 'label', kind: 'dense' }] });
  for await (const batch of reader.batches('rows.parquet')) labels.push(...batch.dense.values);
  const { code, line } = await serrate.fit(serrate.presets.criteo(), 'short.tsv').catch((error) => error);
  console.log(JSON.stringify({ ids, labels, code, line }));
})();`;

/** Without what npm and the test runner tell their children, which would point back at the clone. */
function usersVariables() {
  const own = /^(npm_(package|lifecycle|command|config_(local_prefix|loglevel))|SERRATE_(ADDON|TEST)|INIT_CWD)/;
  const PATH = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'));
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !own.test(name))),
    PATH: PATH.join(delimiter),
  };
}

/** A PATH with the system's programs, but none whose name matches. */
export function pathWithout(pattern) {
  const folder = scratchPath('bin');
  mkdirSync(folder);
  const programs = new Map();
  for (const source of ['/usr/bin', dirname(process.execPath)])
    for (const name of readdirSync(source)) programs.set(name, join(source, name));
  for (const [name, path] of programs) if (!pattern.test(name)) symlinkSync(path, join(folder, name));
  return folder;
}

/** Runs a command as a user would in `folder`, and gives what it printed. It must succeed. */
export function runIn(folder, command, variables = {}) {
  const env = { ...usersVariables(), ...variables };
  const { status, stdout, stderr } = runProgram(command, { cwd: folder, env, timeout: LIMIT_MS });
  assert.is(status, 0, `${command.join(' ')}: ${stdout}${stderr}`);
  return stdout;
}

export function installed(specifier, { flags = [], variables = {} } = {}) {
  const folder = scratchFolder({ 'package.json': '{}' });
  const home = join(folder, 'node_modules/serrate');
  // Where ccache is in use, this lets the clone's objects serve.
  const run = (...command) => runIn(folder, command, { CCACHE_BASEDIR: home, ...variables });
  run('npm', 'install', '--prefer-offline', ...flags, specifier);
  const serrate = (...args) => run('npx', '--no', '--', 'serrate', ...args);
  return { folder, home, run, serrate, doctor: () => JSON.parse(serrate('doctor', '--json')) };
}

/** `npx serrate`, `import` and `require` must give the same ids, and the file's own labels. */
export function assertMainJobRuns({ folder, run, serrate }, node = ['node']) {
  for (const command of COMMAND_LINE) serrate(...command.split(' '));
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  const ids = JSON.parse(read('batch.jsonl')).sparse.values;
  const labels = read('day.tsv').match(/^\d/gm).map(Number);
  assert.is(ids.length, 26 * ROWS);
  assert.ok(new Set(ids).size > 100);
  writeFileSync(join(folder, 'short.tsv'), `${read('day.tsv')}1\t2\n`);
  const imports = {
    'job.mjs': "import * as serrate from 'serrate';",
    'job.cjs': "const serrate = require('serrate');",
  };
  for (const [name, line] of Object.entries(imports)) {
    writeFileSync(join(folder, name), `${line}\n${JOB}`);
    assert.equal(JSON.parse(run(...node, name)), { ids, labels, code: 'BAD_DATA', line: ROWS + 1 });
  }
}
