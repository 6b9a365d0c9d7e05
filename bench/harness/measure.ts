import { fileURLToPath } from 'node:url';
import type { Entrant, Figures } from '../case.ts';
import type { Settings } from '../settings.ts';
import { answerOf, nodeCommand } from './command.ts';
import type { Digest } from './digest.ts';
import { pythonCommand } from './python.ts';

/** What an entrant's process is given, as JSON in its last argument. */
export interface TrialOptions {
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

const PYTHON_CHILD = fileURLToPath(new URL('../peers/child.py', import.meta.url));

/** Times one run in a process of its own, which inherits neither memory nor warm caches from another entrant. */
export function measure(entrant: Entrant, request: TrialOptions): Measurement {
  const command =
    'python' in entrant
      ? pythonCommand([PYTHON_CHILD, entrant.python], request.settings, entrant.environment)
      : nodeCommand('harness/child');
  return answerOf(command, request, `Case ${request.case}: ${entrant.name} failed`);
}
