import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packageRoot } from '../support/processes.ts';
import { assertMainJobRuns, installed } from './project.ts';

test('the last commit installs from a git URL, builds its addon and runs the main job', () => {
  const project = installed(`git+${pathToFileURL(packageRoot)}`);
  const { addon, cuda } = project.doctor();
  assert.is(addon, join(project.home, 'out/release/serrate.node'));
  assert.ok(cuda.built);
  for (const path of ['test', 'out/release/serrate_test.node']) assert.not.ok(existsSync(join(project.home, path)));
  assert.not.ok(existsSync(join(project.folder, 'node_modules/typescript')));
  assertMainJobRuns(project);
});

test.run();
