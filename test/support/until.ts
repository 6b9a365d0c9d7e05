import { setTimeout as sleep } from 'node:timers/promises';
import * as assert from 'uvu/assert';
import { CHILD_LIMIT_MS } from './processes.ts';

const POLL_MS = 10;

/** Waits for something that has no event. The limit only ends a hang, which `describe()` then explains. */
export async function until(condition, describe) {
  for (const deadline = performance.now() + CHILD_LIMIT_MS; !condition(); await sleep(POLL_MS))
    if (performance.now() > deadline) assert.unreachable(describe());
}
