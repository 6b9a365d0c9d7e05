// A changed folder whose checksums are right gives a SerrateError or a working encoder: no other exception, no hang and
// no giant allocation. It takes the flags of libFuzzer that scripts/fuzz.mjs passes, but no coverage guides it.
import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { type Encoder, loadEncoder, SerrateError } from 'serrate';
import { seededRandom } from '../../bench/data/random.ts';
import { writeSigned } from '../../test/support/signed-folder.ts';
import { Editor } from './edit.ts';
import { makeOriginals, ROWS } from './originals.ts';

function flag(name: string): string | undefined {
  return process.argv.find((argument) => argument.startsWith(`-${name}=`))?.slice(name.length + 2);
}

/** It counts memory that was asked for and never touched. */
function peakAddressSpaceMb(): number {
  return Number(/VmPeak:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1]) / 1024;
}

function use(encoder: Encoder): void {
  const { features } = encoder.inspect();
  const { sparse, dense } = encoder.encodeSync(ROWS);
  assert(dense.values.every(Number.isFinite), 'a dense value is not finite');
  for (const [at, name] of sparse.keys.entries()) {
    const ids = sparse.values.subarray(sparse.offsetPerKey[at], sparse.offsetPerKey[at + 1]);
    const { tableSize = Infinity, method } = features.find((feature) => feature.name === name) ?? {};
    for (const id of ids) assert(id >= 0 && id < tableSize, `id ${id} lies outside the table of "${name}"`);
    if (method === 'vocabulary') encoder.decode(name, ids);
  }
  encoder.encodeSync(ROWS.slice(0, 2), { mode: 'train', seed: 1 });
}

async function works(path: string): Promise<boolean> {
  let encoder: Encoder | undefined;
  try {
    encoder = await loadEncoder(path, { device: 'cpu', threads: 1 });
    use(encoder);
    await encoder.profile(ROWS);
    return true;
  } catch (error) {
    if (error instanceof SerrateError) return false;
    throw error;
  } finally {
    encoder?.close();
  }
}

const path = `${flag('artifact_prefix')}last`;
const seed = Number(flag('seed') ?? randomInt(2 ** 32));
const watchdog = new Worker(new URL('watchdog.mjs', import.meta.url), {
  workerData: { seconds: Number(flag('timeout')) },
  execArgv: [],
});
await once(watchdog, 'online');
watchdog.unref();
console.log(`Seed ${seed}. After a failure, ${path} is the folder at fault.`);

const originals = await makeOriginals(path);
for (const original of originals) {
  writeSigned(path, original);
  assert(await works(path), 'a folder that was not changed is refused');
}
const editor = new Editor(originals, seededRandom(seed));
const endMs = performance.now() + 1000 * Number(flag('max_total_time') ?? Infinity);
const tally = { working: 0, refused: 0 };
for (let left = Number(flag('runs') ?? Infinity); left > 0 && performance.now() < endMs; left--) {
  watchdog.postMessage(left);
  writeSigned(path, editor.nextFolder());
  const limitMb = peakAddressSpaceMb() + Number(flag('malloc_limit_mb'));
  tally[(await works(path)) ? 'working' : 'refused']++;
  assert(peakAddressSpaceMb() < limitMb, 'a small folder asked for a giant allocation');
}
console.log(`${tally.working} folders worked, and ${tally.refused} were refused.`);
