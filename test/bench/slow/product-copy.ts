import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { doctor } from 'serrate';
import * as assert from 'uvu/assert';
import { packageRoot, runProgram } from '../../support/processes.ts';
import { scratchFolder } from '../../support/scratch.ts';

/** The built package and its benchmark, in a folder where they may be spoilt. */
export function copyProduct() {
  const folder = scratchFolder();
  for (const name of ['package.json', 'dist', 'lib', 'bench']) {
    cpSync(join(packageRoot, name), join(folder, name), { recursive: true });
  }
  symlinkSync(join(packageRoot, 'node_modules'), join(folder, 'node_modules'));
  const env = { ...process.env, SERRATE_ADDON: doctor().addon };

  return {
    folder,
    /** The file must hold `old`. */
    edit(name, old, replacement) {
      const text = readFileSync(join(folder, name), 'utf8');
      assert.ok(text.includes(old), `${name} no longer holds ${old}`);
      writeFileSync(join(folder, name), text.replace(old, replacement));
    },
    run: (script, args, options) =>
      runProgram([process.execPath, '--import=tsx', script, ...args], { cwd: folder, env, ...options }),
  };
}
