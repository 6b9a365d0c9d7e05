// Builds the Python wheel in out/wheel. It carries the npm package, ready to run, in serrate/_node.
// That is put together in a copy of python/, so that an install from python/ itself never finds it.
import { execFileSync } from 'node:child_process';
import { appendFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { copyRuntimeFiles } from './copy.mjs';
import { ROOT, run } from './run.mjs';

const OUT = join(ROOT, 'out/wheel');
const PROJECT = join(ROOT, 'out/wheel-project');
const CARRIED = join(PROJECT, 'serrate/_node');
/** The glibc of scripts/toolchain.yml. */
const PLATFORM = 'manylinux_2_28_x86_64';

const OWN_PATHS = ['package.json', 'bin', 'dist', 'report', 'prebuilds'];
/** The two that are left out only build the addon. */
const DEPENDENCIES = ':root > .prod:not(#cmake-js, #node-addon-api)';

/** An install from python/ has no script, which would hide the npm package's command. */
const WHEEL_SETTINGS = `
[project.scripts]
serrate = "serrate.__main__:main"

[tool.setuptools.package-data]
serrate = ["_node/**/*"]
`;

/** @returns {string[]} The folders of the packages that Serrate loads. */
function dependencyPaths() {
  const query = ['query', `${DEPENDENCIES}, ${DEPENDENCIES} *:not([name^=@types/])`];
  /** @type {{ location: string }[]} */
  const packages = JSON.parse(execFileSync('npm', query, { cwd: ROOT, encoding: 'utf8', maxBuffer: 2 ** 28 }));
  return packages.map(({ location }) => location);
}

for (const folder of [OUT, PROJECT]) rmSync(folder, { recursive: true, force: true });
process.on('exit', () => {
  for (const folder of [PROJECT, join(ROOT, 'prebuilds')]) rmSync(folder, { recursive: true, force: true });
});
for (const script of ['prepack', 'prepare']) run('npm', ['run', '--silent', script]);

for (const name of ['pyproject.toml', 'serrate']) copyRuntimeFiles(join('python', name), join(PROJECT, name));
copyRuntimeFiles('LICENSE', join(PROJECT, 'LICENSE'));
for (const path of [...OWN_PATHS, ...dependencyPaths()]) copyRuntimeFiles(path, join(CARRIED, path));
appendFileSync(join(PROJECT, 'pyproject.toml'), WHEEL_SETTINGS);
writeFileSync(join(PROJECT, 'setup.cfg'), `[bdist_wheel]\nplat_name = ${PLATFORM}\n`);

run('python3', ['-m', 'pip', 'wheel', '--no-deps', '--wheel-dir', OUT, PROJECT], {
  quiet: true,
  cure: 'The wheel is built by pip, so python3 must be Python 3.11 or later, and have pip.',
});
console.log(join(OUT, ...readdirSync(OUT)));
