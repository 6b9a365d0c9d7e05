import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import * as assert from 'uvu/assert';
import { runProgram } from '../../support/processes.ts';
import { commandFacts } from './commands.ts';
import { compareFacts, textOfFacts } from './facts.ts';
import { specFacts } from './spec.ts';
import { typeFacts } from './types.ts';

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

function pythonFacts() {
  const { status, stdout, stderr } = runProgram(['python3', beside('python.py')]);
  assert.is(status, 0, stderr);
  return JSON.parse(stdout);
}

function surface(name, factsOf, canRead = true) {
  const file = beside(`../snapshot/${name}.txt`);
  const compare = () => {
    const text = textOfFacts(factsOf());
    return { text, ...compareFacts(existsSync(file) ? readFileSync(file, 'utf8') : '', text) };
  };
  return { name, file, canRead, compare };
}

/** `compare()` gives the `text` of each as it is now, and the facts `lost` and `added` since its snapshot `file`. */
export const SURFACES = [
  surface('types', typeFacts),
  surface('spec', specFacts),
  surface('commands', commandFacts),
  surface('python', pythonFacts, spawnSync('python3', ['--version']).status === 0),
];
