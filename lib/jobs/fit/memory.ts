import { freemem, tmpdir } from 'node:os';
import type { CountOptions } from '../../addon/fit.ts';
import { isSimdOff } from '../../addon/tuning.ts';

/** Half of what the machine has free, or of what a container may take, whichever is less. */
function defaultLimit(): number {
  return Math.min(freemem(), process.constrainedMemory() || Infinity) / 2;
}

export function countOptions(vocabularies: number, threads: number, memoryLimit = defaultLimit()): CountOptions {
  return { vocabularies, threads, memoryLimit, spillFolder: tmpdir(), portable: isSimdOff() };
}
