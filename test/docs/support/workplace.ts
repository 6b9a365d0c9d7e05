// The folder and the shell that a page's examples run in.
import { chmodSync, cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { packageRoot, runProgram, serrateCommand } from '../../support/processes.ts';
import { scratchFolder } from '../../support/scratch.ts';
import './no-network.cjs';

/** All that a shell finds beside Serrate, Node and Python, so that no example can install or download anything. */
const TOOLS = ['bash', 'cat', 'find', 'gzip', 'head', 'ls', 'mkdir', 'sort'];
const PACKAGES = { serrate: packageRoot, 'apache-arrow': join(packageRoot, 'node_modules/apache-arrow') };

const commands = {
  serrate: serrateCommand,
  npx: [],
  node: [process.execPath],
  ...(process.env.SERRATE_PYTHON && { python: [process.env.SERRATE_PYTHON] }),
};
const scriptOf = (words) => `#!/bin/sh\nexec ${words.map((word) => `"${word}" `).join('')}"$@"\n`;
const bin = scratchFolder(Object.fromEntries(Object.entries(commands).map(([name, words]) => [name, scriptOf(words)])));
for (const name of Object.keys(commands)) chmodSync(join(bin, name), 0o755);
for (const name of TOOLS) symlinkSync(runProgram(['sh', '-c', `command -v ${name}`]).stdout.trim(), join(bin, name));

export const shellVariables = {
  ...process.env,
  PATH: bin,
  LC_ALL: 'C',
  NODE_OPTIONS: `--require "${fileURLToPath(new URL('no-network.cjs', import.meta.url))}"`,
  PYTHONPATH: join(packageRoot, 'python'),
  PYTHONDONTWRITEBYTECODE: '1',
};

/** A new copy of docs/samples, in which the built package is installed. */
export function createWorkplace() {
  const folder = scratchFolder();
  cpSync(join(packageRoot, 'docs/samples'), folder, { recursive: true });
  mkdirSync(join(folder, 'node_modules'));
  for (const [name, path] of Object.entries(PACKAGES)) symlinkSync(path, join(folder, 'node_modules', name));
  return folder;
}
