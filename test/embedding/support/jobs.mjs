// Work of every kind, for any thread. Each job gives a digest of its result, and calls `midway` while the addon is
// working for it. This is JavaScript because a worker does not inherit the TypeScript loader.
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { tableFromArrays } from 'apache-arrow';
import { createEncoder, exportTfRecord, fit } from 'serrate';
import { digestOf, digestOfFolder } from './digest.mjs';

const KEYS = 40_000;
const keysSpec = { features: [{ name: 'key', kind: 'sparse' }] };
const keys = tableFromArrays({ key: Int32Array.from({ length: KEYS }, (_, row) => row * 7) });

async function* keysThen(midway) {
  yield keys;
  await midway();
  yield keys.slice(KEYS / 2);
}

async function passOver(encoder, source, options, midway) {
  const digests = [];
  for await (const batch of encoder.batches(source, { batchSize: 200, ...options })) {
    digests.push(digestOf(batch.toHost ? await batch.toHost() : batch));
    if (digests.length === 2) await midway();
    batch.release();
  }
  encoder.close();
  return digestOf(digests);
}

async function fitKeys(options, midway) {
  const encoder = await fit(keysSpec, keysThen(midway), options);
  return digestOf([encoder.tableSizes, encoder.inspect()]);
}

async function encodeKeys(encoder, calls, midway) {
  const batches = Array.from({ length: calls }, (_, call) => encoder.encode(keys.slice(call)));
  midway();
  return digestOf(await Promise.all(batches));
}

export const JOBS = {
  fitting: (_, options, midway) => fitKeys(options, midway),
  spilling: (_, options, midway) => fitKeys({ ...options, memoryLimit: 2 ** 20 }, midway),
  'building tables': async (_, options, midway) => encodeKeys(await fit(keysSpec, keys, options), 1, midway),

  async encoding(_, options, midway) {
    const encoder = await fit(keysSpec, keys.slice(KEYS / 2), options);
    await encoder.encode({ key: 0 });
    return encodeKeys(encoder, 8, midway);
  },

  async 'reading gzip'({ clickSpec, gzip }, options, midway) {
    const output = options.device === 'cuda' ? 'device' : 'host';
    return passOver(await fit(clickSpec, gzip, options), gzip, { output }, midway);
  },

  'reading Parquet': async ({ clickSpec, parquet }, options, midway) =>
    passOver(await fit(clickSpec, parquet, options), parquet, {}, midway),

  sampling: async ({ shopSpec, shopClicks }, options, midway) =>
    passOver(await createEncoder(shopSpec, options), shopClicks, { mode: 'train', shuffle: { rows: 300 } }, midway),

  /** By `midway` the output is being written aside, and the source is being copied to a temporary file. */
  async exporting({ outputs }, options, midway) {
    const folder = mkdtempSync(join(outputs, 'export-'));
    await exportTfRecord({ ...options, spec: keysSpec, train: keysThen(midway), out: join(folder, 'out') });
    const digest = digestOfFolder(folder);
    rmSync(folder, { recursive: true });
    return digest;
  },
};

/** Name → digest, with the jobs all running at once. */
export async function runJobs(names, inputs, options) {
  const digests = await Promise.all(names.map((name) => JOBS[name](inputs, options, () => {})));
  return Object.fromEntries(names.map((name, at) => [name, digests[at]]));
}
