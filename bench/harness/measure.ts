import { spawnSync } from 'node:child_process';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Entrant, Figures } from '../case.ts';
import type { Settings } from '../settings.ts';
import type { Digest } from './digest.ts';
import { pythonCommand } from './python.ts';

/** What an entrant's process is given, as JSON in its last argument. */
export interface Request {
  case: string;
  entrant: string;
  workload: unknown;
  settings: Settings;
  wantsDigest: boolean;
}

/** What an entrant's process prints, as JSON. */
export interface Measurement {
  rows: number;
  bytes: number;
  seconds: number;
  /** The peak resident size of the whole process, so an input held in memory counts. */
  peakBytes: number;
  device: string;
  versions?: Record<string, string>;
  digest?: Digest | null;
  figures?: Figures;
}

/** Takes this file's extension, so that the benchmark also runs once compiled to JavaScript. */
const NODE_CHILD = fileURLToPath(new URL(`./child${extname(import.meta.url)}`, import.meta.url));
const PYTHON_CHILD = fileURLToPath(new URL('../peers/child.py', import.meta.url));

/** Times one run in a process of its own, which inherits neither memory nor warm caches from another entrant. */
export function measure(entrant: Entrant, request: Request): Measurement {
  const { program, args, env } =
    'python' in entrant
      ? pythonCommand([PYTHON_CHILD, entrant.python], request.settings, entrant.environment)
      : { program: process.execPath, args: [...process.execArgv, NODE_CHILD], env: process.env };
  const child = spawnSync(program, [...args, JSON.stringify(request)], {
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  if (child.status !== 0) {
    const cause = child.error?.message ?? child.signal ?? `exit code ${child.status}`;
    throw new Error(`Case ${request.case}: ${entrant.name} failed (${cause}).`);
  }
  return JSON.parse(child.stdout);
}
