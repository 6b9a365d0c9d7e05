// Builds out/gpu-bundle: everything that gpu-check.sh needs on a GPU host that has no Node and no network.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { transformSync } from 'esbuild';
import { doctor } from 'serrate';
import { copyRuntimeFiles } from './copy.mjs';
import { ROOT } from './run.mjs';
import { provideSanitizer } from './toolchain.mjs';

const BUNDLE = join(ROOT, 'out/gpu-bundle');
/** Compressing Node takes about a minute, so archives are kept from one bundle to the next. */
const ARCHIVES = join(ROOT, 'out/gpu-bundle-archives');

const MIB = 2 ** 20;
/** Small enough to copy to a borrowed machine in one go. */
const LIMIT_BYTES = 60 * MIB;

/** Compiled file by file, so that each keeps its place relative to the others. The benchmark imports from `lib`. */
const SOURCE_FOLDERS = ['lib', 'test', 'bench'];
/** The development dependencies that tests import. */
const TEST_PACKAGES = ['uvu', 'fast-check'];
/** The host has no network, and only an s3:// path loads these. */
const S3_PACKAGES = /node_modules\/@(aws|smithy)/;
/** A relative specifier that ends in `.ts`, as esbuild prints imports and exports. */
const TYPESCRIPT_IMPORT = /((?:\bfrom |\bimport |\bimport\()"\.\.?\/[^"]+)\.ts"/g;

/**
 * @param {string} program
 * @param {string[]} args
 */
function run(program, args) {
  return execFileSync(program, args, { cwd: ROOT, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
}

/** @param {string} folder */
function filesUnder(folder) {
  const paths = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));
  return paths.filter((path) => fs.statSync(path).isFile());
}

function bundleBytes() {
  return filesUnder(BUNDLE).reduce((sum, path) => sum + fs.statSync(path).size, 0);
}

/** @param {string} path A file or folder, relative to the package and to the bundle. */
function ship(path) {
  copyRuntimeFiles(path, join(BUNDLE, path));
}

/** @param {string} folder */
function shipCompiled(folder) {
  ship(folder);
  for (const path of filesUnder(join(ROOT, folder)).filter((name) => /(?<!\.d)\.ts$/.test(name))) {
    const { code } = transformSync(fs.readFileSync(path, 'utf8'), {
      loader: 'ts',
      sourcefile: path,
      target: `node${process.versions.node}`,
    });
    const compiledPath = join(BUNDLE, relative(ROOT, path)).replace(/\.ts$/, '.js');
    fs.writeFileSync(compiledPath, code.replace(TYPESCRIPT_IMPORT, '$1.js"'));
  }
}

function shipPackages() {
  const roots = [':root > .prod:not(#cmake-js)', ...TEST_PACKAGES.map((name) => `#${name}`)];
  const selector = roots.flatMap((root) => [root, `${root} *`]).join(', ');
  /** @type {{ location: string }[]} */
  const packages = JSON.parse(run('npm', ['query', selector]));
  for (const { location } of packages) if (location !== '' && !S3_PACKAGES.test(location)) ship(location);
  // The tests write Parquet with it. There is room for one of its three builds.
  for (const part of ['package.json', 'LICENSE_MIT', 'node']) ship(`node_modules/parquet-wasm/${part}`);
}

/**
 * Returns the path of an archive, first having `make` write it unless it is newer than `source`.
 * @param {string} name
 * @param {string} source
 * @param {(path: string) => void} make
 */
function archive(name, source, make) {
  const path = join(ARCHIVES, name);
  if (fs.existsSync(path) && fs.statSync(path).mtimeMs > fs.statSync(source).ctimeMs) return path;
  console.error(`Compressing ${source}`);
  const draft = join(ARCHIVES, 'draft.xz');
  fs.mkdirSync(ARCHIVES, { recursive: true });
  make(draft);
  fs.renameSync(draft, path);
  return path;
}

function shipNode() {
  const path = archive(`node-${process.version}-${process.arch}.xz`, process.execPath, (draft) => {
    const stripped = draft.replace(/\.xz$/, '');
    run('strip', ['-o', stripped, process.execPath]);
    run('xz', ['--force', '--threads=0', stripped]);
  });
  fs.copyFileSync(path, join(BUNDLE, 'node.xz'));
}

function shipSanitizer() {
  const folder = provideSanitizer();
  const path = archive('compute-sanitizer.tar.xz', folder, (draft) => {
    const exclusions = ['docs', 'include', 'x86'].map((name) => `--exclude=${name}`);
    run('tar', ['-cJf', draft, ...exclusions, '-C', dirname(folder), 'compute-sanitizer']);
  });
  if (bundleBytes() + fs.statSync(path).size > LIMIT_BYTES)
    return console.error(`${folder} does not fit. The bundle will use the GPU host's, if it has one.`);
  fs.copyFileSync(path, join(BUNDLE, 'compute-sanitizer.tar.xz'));
}

function buildBundle() {
  const { addon, cuda } = doctor();
  if (addon === null || !cuda.built) {
    throw new Error('The addon is not built with CUDA. Unset SERRATE_CUDA, and run "npm run gpu:bundle".');
  }
  if (Reflect.get(process.config.variables, 'node_shared')) {
    throw new Error('This Node needs its own shared libraries. Run this with an official build, which is one file.');
  }
  fs.rmSync(BUNDLE, { recursive: true, force: true });
  for (const path of ['package.json', 'spec.schema.json', 'LICENSE']) ship(path);
  for (const folder of ['bin', 'dist', 'examples', 'report', 'python/serrate']) ship(folder);
  for (const folder of SOURCE_FOLDERS) shipCompiled(folder);
  // There is room for one addon. With no SERRATE_TEST_ variable set, this one runs the shipped one's code.
  fs.cpSync(join(dirname(addon), 'serrate_test.node'), join(BUNDLE, 'serrate_test.node'), { dereference: true });
  fs.copyFileSync(join(ROOT, 'scripts/gpu-check.sh'), join(BUNDLE, 'run.sh'));
  shipPackages();
  shipNode();
  shipSanitizer();

  const sizeBytes = bundleBytes();
  const size = `${BUNDLE} holds ${(sizeBytes / MIB).toFixed(1)} MiB`;
  if (sizeBytes > LIMIT_BYTES) throw new Error(`${size}, over the limit of ${LIMIT_BYTES / MIB}.`);
  console.error(`${size}. Copy it to a GPU host and run "bash run.sh" there.`);
}

try {
  buildBundle();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
