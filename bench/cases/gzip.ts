import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import type { Case } from '../case.ts';
import { encodingTrial } from '../criteo/encoding-trial.ts';
import { type EncodingWorkload, encodingWorkload, gzipInput } from '../criteo/workload.ts';
import type { Input } from '../data/input.ts';
import { atMostTimes } from '../target.ts';

/** Node's zlib is at its fastest with chunks this large: nearly twice as fast as with its default. */
const CHUNK_BYTES = 1 << 20;

export const gzipCase: Case<EncodingWorkload> = {
  name: 'gzip',
  summary: 'one gzip file to batches, beside one thread that only inflates it; GB/s counts inflated bytes',
  prepare: (settings) => encodingWorkload(gzipInput, settings),
  entrants: [
    { name: 'serrate', setUp: (workload, settings) => encodingTrial(workload, settings) },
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
  targets: [atMostTimes('serrate', 'seconds', 'inflate alone', 1.15)],
};

async function inflate({ path, bytes }: Input): Promise<undefined> {
  let inflatedBytes = 0;
  const gunzip = createGunzip({ chunkSize: CHUNK_BYTES }).on('data', (chunk: Buffer) => {
    inflatedBytes += chunk.length;
  });
  await pipeline(createReadStream(path, { highWaterMark: CHUNK_BYTES }), gunzip);
  if (inflatedBytes !== bytes) throw new Error(`${path} inflated to ${inflatedBytes} bytes, not ${bytes}. Delete it.`);
}
