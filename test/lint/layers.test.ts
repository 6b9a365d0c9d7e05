// Plants an import between every two folders, and sees `npm run lint`'s checks refuse exactly the wrong ones.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packageRoot, runProgram } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';

const LIB = 'cli | jobs | plan | sources, sinks | batch | spec, storage | arrow | ops | addon | core';
const NATIVE = 'binding | pipeline | backend | graph | sampling | fit, table | ops | formats | io | core';

/** `[from, to, isAllowed]` for every two folders. */
function pairsOf(order) {
  const folders = order.split(' | ').flatMap((layer, at) => layer.split(', ').map((name) => [name, at]));
  return folders.flatMap(([from, high]) => folders.map(([to, low]) => [from, to, from === to || high < low]));
}

/** `cases` are `[path, text, isAllowed]`. `check` is given a folder of those files, and `pattern` finds a refused path. */
function assertRefusals(cases, check, pattern, others = {}) {
  const folder = scratchFolder({ ...others, ...Object.fromEntries(cases) });
  const { status, stdout, stderr } = check(folder);
  const refused = new Set([...`${stdout}${stderr}`.matchAll(pattern)].map(([, path]) => path));
  const expected = cases.filter(([, , isAllowed]) => !isAllowed).map(([path]) => path);
  assert.equal([...refused].sort(), expected.sort());
  assert.is(status, 1);
}

function assertLib(cases, rule = 'style/noRestrictedImports') {
  const biome = [process.execPath, join(packageRoot, 'node_modules/@biomejs/biome/bin/biome')];
  const flags = ['lint', '--vcs-enabled=false', '--max-diagnostics=none', '--colors=off'];
  assertRefusals(
    cases,
    (cwd) => runProgram([...biome, ...flags], { cwd }),
    new RegExp(`^(\\S+):\\d+:\\d+ lint/${rule}`, 'gm'),
    { 'biome.jsonc': readFileSync(join(packageRoot, 'biome.jsonc'), 'utf8') },
  );
}

function assertNative(cases) {
  const check = (folder) => runProgram([process.execPath, 'scripts/native-layers.mjs', folder]);
  assertRefusals(cases, check, /^native\/(\S+) /gm);
}

const typeImport = (path) => `import type { T } from '${path}';\nexport type U = T;\n`;

test('lib: a folder imports only from layers below it, even a type', () => {
  assertLib(
    pairsOf(LIB).flatMap(([from, to, isAllowed]) => [
      [`lib/${from}/${to}.ts`, typeImport(`../${to}/a.ts`), isAllowed],
      [`lib/${from}/deep/${to}.ts`, typeImport(`../../${to}/deep/a.ts`), isAllowed],
    ]),
  );
});

test('lib: no other form of import, and no new folder, gets round that', () => {
  assertLib([
    ['lib/core/value.ts', "import { a } from '../jobs/a.ts';\na();\n", false],
    ['lib/core/export.ts', "export * from '../jobs/a.ts';\n", false],
    ['lib/core/dynamic.ts', "await import('../jobs/a.ts');\n", false],
    ['lib/core/index-file.ts', typeImport('../index.ts'), false],
    ['lib/jobs/fit/index-file.ts', typeImport('../../index.ts'), false],
    ['lib/core/package.ts', typeImport('serrate'), false],
    ['lib/new/a.ts', typeImport('../core/a.ts'), false],
    ['lib/new.ts', typeImport('./jobs/a.ts'), false],
    ['lib/cli/index-file.ts', typeImport('../index.ts'), true],
    ['lib/index.ts', typeImport('./jobs/a.ts'), true],
  ]);
});

test('lib: every folder is in a layer', () => {
  const known = ['index.ts', ...LIB.split(/\W+/)];
  assert.equal(
    readdirSync(join(packageRoot, 'lib')).filter((name) => !known.includes(name)),
    [],
  );
});

test("lib: no type is reached through import('../…'), which Biome does not see", () => {
  const inlineImport = /(?<!await )\bimport\('\.\.\//;
  assert.match("type T = import('../jobs/a.ts').T;", inlineImport);
  const lib = join(packageRoot, 'lib');
  const files = readdirSync(lib, { recursive: true }).filter((name) => name.endsWith('.ts'));
  assert.equal(
    files.filter((name) => inlineImport.test(readFileSync(join(lib, name), 'utf8'))),
    [],
  );
});

test('lib: files do not import each other in a cycle', () => {
  const cycle = [
    ['lib/core/a.ts', "import { b } from './b.ts';\nexport const a = () => b;\n", false],
    ['lib/core/b.ts', "import { a } from './a.ts';\nexport const b = () => a;\n", false],
  ];
  assertLib(cycle, 'suspicious/noImportCycles');
});

test('native: a folder includes only from layers below it', () => {
  assertNative(pairsOf(NATIVE).map(([from, to, isAllowed]) => [`${from}/${to}.cc`, `#include "${to}/a.h"`, isAllowed]));
});

test('native: no other form of include, and no new folder, gets round that', () => {
  assertNative([
    ['core/angled.cu', '#include <graph/a.h>', false],
    ['core/relative.h', '#include "../graph/a.h"', false],
    ['core/roundabout.h', '#include "core/../graph/a.h"', false],
    ['core/new.h', '#include "new/a.h"', false],
    ['new/a.h', '', false],
    ['new.h', '', false],
    ['core/system.h', '#include <sys/mman.h>', true],
  ]);
});

test('native: only binding includes Node-API', () => {
  assertNative(
    ['napi.h', 'node_api.h', 'node/js_native_api_types.h', 'v8.h'].flatMap((header, at) => [
      [`binding/${at}.cc`, `#include <${header}>`, true],
      [`pipeline/${at}.cc`, `#include <${header}>`, false],
    ]),
  );
});

test('native: there are two backends, with an executor each', () => {
  assertNative([
    ['backend/cpu/a.cc', 'class CpuExecutor {};\nclass CpuBackend final : public Backend {};', true],
    ['backend/gpu/a.h', 'class GpuExecutor {};\nclass GpuBackend final : public Backend {};', true],
    ['graph/a.h', 'class GpuExecutor;\ntemplate <class Executor>\nstruct Run { Backend* backend; };', true],
    ['backend/tpu/a.h', '', false],
    ['backend/cpu/b.cc', 'class Other final : public Backend {};', false],
    ['table/a.h', 'struct HostExecutor {};', false],
  ]);
});

test.run();
