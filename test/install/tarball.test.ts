import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packageRoot } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { assertMainJobRuns, installed, pathWithout, runIn } from './project.ts';

const PREBUILT = 'prebuilds/linux-x64/serrate.node';
const COMPILERS = /(^|-)(cc|c\+\+|g\+\+|gcc|clang|clang\+\+|nvcc|make|cmake|ninja)(-\d+)?$/;

const toolchain = process.env.SERRATE_TOOLCHAIN_ENV;
const packed = scratchFolder();
runIn(packageRoot, ['npm', 'pack', '--pack-destination', packed]);
const tarball = join(packed, readdirSync(packed)[0]);
const bare = installed(tarball, { flags: ['--ignore-scripts'], variables: { PATH: pathWithout(COMPILERS) } });
const addon = join(bare.home, PREBUILT);

/** The libraries that a program needs, and the newest version that it asks of each family of symbols. */
function needsOf(path) {
  const headers = runIn(packed, ['objdump', '--private-headers', path]);
  const newest = {};
  const versions = headers.slice(headers.indexOf('Version References')).match(/\b[A-Z]+_[\d.]+$/gm);
  for (const version of versions.sort(byVersion)) newest[version.split('_')[0]] = version;
  return { headers, newest, libraries: [...headers.matchAll(/NEEDED +(\S+)/g)].map((match) => match[1]) };
}

function byVersion(a, b) {
  return a.localeCompare(b, 'en', { numeric: true });
}

test('with --ignore-scripts and no compiler, the main job runs on the prebuilt addon', () => {
  assert.is(bare.doctor().addon, addon);
  assert.ok(bare.doctor().cuda.built);
  assertMainJobRuns(bare);
});

test('the install script builds nothing where the prebuilt addon loads', () => {
  const project = installed(tarball);
  assert.is(project.doctor().addon, join(project.home, PREBUILT));
  for (const folder of ['out', 'build']) assert.not.ok(existsSync(join(project.home, folder)));
});

test('the prebuilt addon asks no more of the system than Node does', () => {
  const [ours, nodes] = [needsOf(addon), needsOf(process.execPath)];
  assert.ok('GLIBC' in ours.newest);
  for (const [family, version] of Object.entries(ours.newest))
    assert.ok(byVersion(version, nodes.newest[family] ?? '') <= 0, `${version}, beside ${nodes.newest[family]}`);
  // librt is a part of glibc.
  const more = ours.libraries.filter((library) => ![...nodes.libraries, 'librt.so.1'].includes(library));
  assert.equal(more, []);
});

test('the main job runs on glibc 2.28', () => {
  const glibc = join(toolchain, 'x86_64-conda-linux-gnu/sysroot/lib64');
  const libraries = `${glibc}:${join(toolchain, 'lib')}`;
  const node = [join(glibc, 'ld-linux-x86-64.so.2'), '--library-path', libraries, process.execPath];
  assert.is(bare.run(...node, '--print', 'process.report.getReport().header.glibcVersionRuntime').trim(), '2.28');
  assertMainJobRuns(bare, node);
});

const RUN_TESTS = [process.execPath, '--import', 'tsx', 'test/run.ts'];
const CPU_TESTS = ['formats/text-errors', 'formats/gzip', 'ops/logarithm', 'ops/vocabulary'];

test('the prebuilt addon passes the tests of bad input and of operators', () => {
  const variants = [...new Set([bare.doctor().instructionSet, 'portable'])].join();
  runIn(packageRoot, [...RUN_TESTS, '--shipped', ...CPU_TESTS], {
    SERRATE_ADDON: addon,
    SERRATE_TEST_VARIANTS: variants,
  });
});

test('its objects, in a test addon, pass those with small blocks and a simulated GPU, and the tests of workers', () => {
  runIn(packageRoot, [...RUN_TESTS, ...CPU_TESTS, 'embedding/workers'], { SERRATE_ADDON: 'out/prebuild/serrate.node' });
});

test('the package holds no test addon', () => {
  assert.equal(readdirSync(dirname(addon)), ['serrate.node']);
  assert.not.ok(/simulat|SERRATE_TEST_/i.test(readFileSync(addon, 'latin1')));
});

test('the prebuilt addon holds no path of the machine that made it, and does not stay in the clone', () => {
  assert.not.match(needsOf(addon).headers, /RPATH|RUNPATH/);
  const bytes = readFileSync(addon);
  for (const path of [packageRoot, toolchain, `${homedir()}/`]) assert.not.ok(bytes.includes(path), path);
  assert.not.ok(existsSync(join(packageRoot, 'prebuilds')));
});

test('where the prebuilt addon does not load and there is no CMake, node-gyp builds one', () => {
  const project = installed(tarball, { flags: ['--ignore-scripts'], variables: { PATH: pathWithout(/^cmake$/) } });
  writeFileSync(join(project.home, PREBUILT), 'made for another system');
  project.run('npm', 'rebuild', 'serrate');
  assert.is(project.doctor().addon, join(project.home, 'build/Release/serrate.node'));
  assert.not.ok(existsSync(join(project.home, 'build/Release/serrate_test.node')));
  assertMainJobRuns(project);
});

test.run();
