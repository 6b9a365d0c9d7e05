import { spawnSync } from 'node:child_process';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Spec } from 'serrate';
import type { Case, Trial } from '../case.ts';
import type { Input } from '../data/input.ts';
import { scramble } from '../data/random.ts';
import { hexKeys, KEY_BYTES } from '../scale/keys.ts';
import { type Settings, scaled } from '../settings.ts';
import { atMostTimes, boundOn } from '../target.ts';

interface Workload {
  input: Input;
  spec: string;
}

const GIB = 2 ** 30;
const KEYS = 100_000_000;
const LIMIT_BYTES = 2 * GIB;
/** What `memoryLimit` accepts at the least. */
const LEAST_LIMIT_BYTES = 2 ** 20;
const NO_LIMIT_BYTES = 2 ** 50;
const PIECE_KEYS = 1 << 20;
const LINE_BYTES = KEY_BYTES + 1;

const SPEC: Spec = { input: { delimiter: '\t', columns: ['key'] }, features: [{ name: 'key', kind: 'sparse' }] };
const COMMAND = fileURLToPath(new URL('../../bin/serrate.js', import.meta.url));
/** Makes the command print its peak in KiB as it exits. That is never below this process's small size. */
const PRINT_PEAK = `data:text/javascript,process.on('exit', () => console.log(String(process.resourceUsage().maxRSS)))`;

function* distinctLines(keys: number, seed: number): Generator<Uint8Array> {
  for (let first = 0; first < keys; first += PIECE_KEYS) {
    yield hexKeys(Math.min(PIECE_KEYS, keys - first), (at) => scramble((first + at) ^ scramble(seed)), LINE_BYTES);
  }
}

async function writeKeys(settings: Settings): Promise<Workload> {
  const rows = scaled(KEYS, settings);
  const [path, spec] = ['distinct-keys.tsv', 'distinct-keys.json'].map((name) => join(settings.scratch, name));
  await writeFile(path, distinctLines(rows, settings.seed));
  await writeFile(spec, JSON.stringify(SPEC));
  return { input: { path, rows, bytes: rows * LINE_BYTES }, spec };
}

/** The whole command is timed, so there is nothing to warm up. It spills to the disk that holds the input. */
async function commandTrial(
  { input, spec }: Workload,
  { scratch, threads }: Settings,
  limitBytes: number,
): Promise<Trial> {
  const out = join(scratch, 'distinct-keys.encoder');
  const flags = { spec, out, device: 'cpu', threads, 'memory-limit': limitBytes };
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const readManifest = (): Promise<string> => readFile(join(out, 'manifest.json'), 'utf8');
  let peakBytes: number;
  let seconds: number;
  return {
    rows: input.rows,
    bytes: input.bytes,
    warmUp: async () => undefined,
    async run() {
      const startMs = performance.now();
      const { status, signal, stdout } = spawnSync(
        process.execPath,
        ['--import', PRINT_PEAK, COMMAND, 'fit', input.path, ...args],
        {
          env: { ...process.env, TMPDIR: scratch },
          encoding: 'utf8',
          stdio: ['ignore', 'pipe', 'inherit'],
        },
      );
      if (status !== 0) throw new Error(`serrate fit failed (${signal ?? `exit code ${status}`}).`);
      peakBytes = 1024 * Number.parseInt(stdout, 10);
      seconds = (performance.now() - startMs) / 1000;
      // The keys that were kept must be all of them.
      return JSON.parse(await readManifest()).vocabularies[0].keys;
    },
    peakBytes: () => peakBytes,
    // It holds the checksum of the vocabulary's file.
    digest: async () => ({ exact: { manifest: await readManifest() }, close: {} }),
    async finish() {
      await rm(out, { recursive: true });
      return { 'M keys': input.rows / 1e6, seconds };
    },
  };
}

export const scaleFitCase: Case<Workload> = {
  name: 'scale-fit',
  summary:
    'the command "serrate fit" on distinct keys that are all kept, saving included, with and without a memory limit',
  prepare: writeKeys,
  entrants: [
    {
      name: 'limited',
      setUp: (workload, settings) =>
        commandTrial(workload, settings, Math.max(LEAST_LIMIT_BYTES, scaled(LIMIT_BYTES, settings))),
    },
    { name: 'unlimited', setUp: (workload, settings) => commandTrial(workload, settings, NO_LIMIT_BYTES) },
  ],
  targets: [
    boundOn(
      'limited',
      { claim: 'peak memory of limited', bound: 'at most', required: 2.5, unit: 'GiB' },
      ({ peakBytes }) => peakBytes.max / GIB,
    ),
    atMostTimes('limited', 'seconds', 'unlimited', 3),
  ],
};
