import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { loadEncoder } from 'serrate';
import type { Case } from '../case.ts';
import { encodingTrial } from '../criteo/encoding-trial.ts';
import { type EncodingWorkload, encodingWorkload, gzipInput } from '../criteo/workload.ts';
import type { Input } from '../data/input.ts';
import type { Settings } from '../settings.ts';
import { atMostTimes, resultOf } from '../target.ts';

/** Node's zlib is at its fastest with chunks this large: nearly twice as fast as with its default. */
const CHUNK_BYTES = 1 << 20;

export const gzipCase: Case<EncodingWorkload> = {
  name: 'gzip',
  summary: 'one gzip file to batches, beside one thread that only inflates it; GB/s counts inflated bytes',
  prepare: indexedWorkload,
  entrants: [
    { name: 'serrate', setUp: (workload, settings) => encodingTrial(workload, settings, { index: false }) },
    {
      name: 'serrate, indexed',
      setUp: (workload, settings) => encodingTrial(workload, settings, { index: indexOf(workload.input) }),
    },
    {
      name: 'inflate alone',
      setUp: async ({ input, warmUp }) => ({
        rows: input.rows,
        bytes: input.bytes,
        warmUp: () => inflate(warmUp),
        run: () => inflate(input),
      }),
    },
  ],
  targets: [
    atMostTimes('serrate', 'seconds', 'inflate alone', 1.15),
    {
      claim: 'rows/s of serrate, indexed over the baseline',
      bound: 'at least',
      required: 1.4,
      compare(results) {
        const speedOf = (entrant: string): number => resultOf(entrant, results).rowsPerSecond.median;
        return { value: speedOf('serrate, indexed') / speedOf('inflate alone'), against: 'inflate alone' };
      },
    },
  ],
};

const indexOf = ({ path }: Input): string => `${path}.index.json`;

/** A shuffled pass counts the file, and so finds its restart points, before its first batch. */
async function indexedWorkload(settings: Settings): Promise<EncodingWorkload> {
  const workload = await encodingWorkload(gzipInput, settings);
  const encoder = await loadEncoder(workload.encoder, { device: 'cpu', threads: settings.threads });
  for await (const _ of encoder.batches(workload.input.path, { shuffle: true, index: indexOf(workload.input) })) break;
  await encoder.close();
  return workload;
}

async function inflate({ path, bytes }: Input): Promise<undefined> {
  let inflatedBytes = 0;
  const gunzip = createGunzip({ chunkSize: CHUNK_BYTES }).on('data', (chunk: Buffer) => {
    inflatedBytes += chunk.length;
  });
  await pipeline(createReadStream(path, { highWaterMark: CHUNK_BYTES }), gunzip);
  if (inflatedBytes !== bytes) throw new Error(`${path} inflated to ${inflatedBytes} bytes, not ${bytes}. Delete it.`);
}
