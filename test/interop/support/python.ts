import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { packageRoot, runProgram } from '../../support/processes.ts';

/**
 * Runs Python that finds its `args` in `args` and can import `serrate`, and gives what it passed to `report`.
 * `python` is the interpreter of an environment that scripts/interop.mjs provides.
 */
export function runPython(source, args = {}, python = process.env.SERRATE_PYTHON) {
  const prelude = 'import json, sys\nargs = json.loads(sys.argv[1])\ndef report(value): print(json.dumps(value))\n';
  const env = { ...process.env, PYTHONPATH: join(packageRoot, 'python'), PYTHONDONTWRITEBYTECODE: '1' };
  const command = [python, '-c', prelude + source, JSON.stringify(args)];
  const { status, stdout, stderr } = runProgram(command, { env });
  assert.is(status, 0, stderr);
  return JSON.parse(stdout);
}
