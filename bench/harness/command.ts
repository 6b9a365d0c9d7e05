import { spawnSync } from 'node:child_process';
import { extname, join } from 'node:path';
import { PACKAGE_ROOT } from '../settings.ts';

export interface Command {
  program: string;
  args: string[];
  env: NodeJS.ProcessEnv;
}

/** `script` lies under `bench`, and takes this file's extension, so that the benchmark also runs once compiled. */
export function nodeCommand(script: string, root = PACKAGE_ROOT): Command {
  const path = join(root, 'bench', script + extname(import.meta.url));
  return { program: process.execPath, args: [...process.execArgv, path], env: process.env };
}

/** Runs a child that takes JSON as its last argument and prints JSON. If it fails, the error starts with `failure`. */
export function answerOf<Answer>({ program, args, env }: Command, request: object, failure: string): Answer {
  const { status, signal, stdout, error } = spawnSync(program, [...args, JSON.stringify(request)], {
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  if (status !== 0) throw new Error(`${failure} (${error?.message ?? signal ?? `exit code ${status}`}).`);
  return JSON.parse(stdout);
}
