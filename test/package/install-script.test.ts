// What an installed package does when its addon is missing or does not load. test/install has the real installs.
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { doctor } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packageRoot, runProgram } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';

const PREBUILT = `prebuilds/${process.platform}-${process.arch}/serrate.node`;
const ADDONS = {
  missing: () => {},
  'for another system': (path) => writeFileSync(path, 'not a library'),
  working: (path) => symlinkSync(doctor().addon, path),
};

/** A function that runs Node in a copy of the package, on a machine with no compiler. */
function packageWith(addon) {
  const home = scratchFolder();
  for (const name of ['package.json', 'bin', 'dist', 'scripts'])
    cpSync(join(packageRoot, name), join(home, name), { recursive: true });
  symlinkSync(join(packageRoot, 'node_modules'), join(home, 'node_modules'));
  mkdirSync(dirname(join(home, PREBUILT)), { recursive: true });
  ADDONS[addon](join(home, PREBUILT));
  const env = { ...process.env, SERRATE_ADDON: '', CXX: 'no-such-compiler' };
  return { home, node: (...args) => runProgram([process.execPath, ...args], { cwd: home, env }) };
}

for (const addon of ['missing', 'for another system']) {
  test(`an addon that is ${addon} names the cure, and the install script tries to build one`, () => {
    const { home, node } = packageWith(addon);
    const cure = `run "npm run build" in ${home}`;
    const use =
      "const s = require('serrate'); s.fit(s.presets.criteo(), 'day.tsv').catch((e) => console.log(e.code, e.message))";
    writeFileSync(join(home, 'day.tsv'), `1${'\t1'.repeat(39)}\n`);
    const { stdout } = node('--eval', use);
    assert.ok(stdout.startsWith('DEVICE') && stdout.includes(cure), stdout);
    const diagnosis = node('bin/serrate.js', 'doctor');
    assert.is(diagnosis.status, 1);
    assert.match(diagnosis.stdout, cure);
    const install = node('scripts/install.mjs');
    assert.is(install.status, 1);
    assert.match(install.stderr, /builds one.*no C\+\+ compiler.*Install g\+\+ 12/s);
  });
}

test('the install script is silent where the prebuilt addon loads', () => {
  assert.equal(packageWith('working').node('scripts/install.mjs'), { status: 0, stdout: '', stderr: '' });
});

test.run();
