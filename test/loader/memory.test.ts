import { linkSync } from 'node:fs';
import { join } from 'node:path';
import { fit, presets } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runScript, runSerrate } from '../support/processes.ts';
import { scratchFolder, scratchPath } from '../support/scratch.ts';

/** The same for both sizes: the garbage from reading heads makes V8 enlarge its young heap, up to a limit. */
const FILES = 40;
const FILE_ROWS = [10_000, 100_000];

/** 13 numbers and 26 ids, of 4 bytes each. */
const ENCODED_ROW_BYTES = 156;
/**
 * How far one thread gets ahead of another adds a few blocks to a peak, which is far below this share of the extra rows.
 * The benchmark's `memory` case holds the medians of the two peaks to a finer bound.
 */
const MOST_HELD_SHARE = 1 / 8;
/** A sanitizer holds on to freed memory, so the size of a process says nothing under one. */
const isSanitized = process.env.LD_PRELOAD?.includes('san');
const testUnlessSanitized = isSanitized ? test.skip : test;

/** The consumer stalls on its first batch, so that reading ahead goes as far as it ever will. */
const MEASURE = `
  import { setTimeout } from 'node:timers/promises';
  import { loadEncoder } from 'serrate';
  const encoder = await loadEncoder(args.encoder, { device: 'cpu', threads: 2 });
  let rows = 0;
  let peakBytes = 0;
  for await (const batch of encoder.batches(args.folder)) {
    if (rows === 0) await setTimeout(500);
    rows += batch.rows;
    peakBytes = Math.max(peakBytes, process.memoryUsage.rss());
    batch.release();
  }
  console.log(JSON.stringify({ rows, peakBytes }));
`;

testUnlessSanitized('a pass over ten times the rows does not hold the extra ones', async () => {
  const encoder = scratchPath('encoder');
  const samples = FILE_ROWS.map(() => scratchPath('sample.tsv'));
  for (const [at, sample] of samples.entries()) runSerrate(['sample', '--rows', FILE_ROWS[at], '--out', sample]);
  await (await fit(presets.criteo(), samples[1], { device: 'cpu' })).save(encoder);

  const peakBytesOver = (at) => {
    const folder = scratchFolder();
    for (let copy = 0; copy < FILES; copy++) linkSync(samples[at], join(folder, `day_${copy}.tsv`));
    const { rows, peakBytes } = JSON.parse(runScript(MEASURE, { args: { encoder, folder } }));
    assert.is(rows, FILES * FILE_ROWS[at]);
    return peakBytes;
  };
  const growthBytes = peakBytesOver(1) - peakBytesOver(0);
  const extraBytes = FILES * (FILE_ROWS[1] - FILE_ROWS[0]) * ENCODED_ROW_BYTES;
  assert.ok(growthBytes < MOST_HELD_SHARE * extraBytes, `the peak grew by ${growthBytes} bytes`);
});

/** Each record batch has a megabyte of kept text, of which the consumer holds none. */
const MEASURE_KEPT = `
  import { setTimeout } from 'node:timers/promises';
  import { setFlagsFromString } from 'node:v8';
  import { runInNewContext } from 'node:vm';
  import { Binary, makeData, makeVector, Table } from 'apache-arrow';
  import { createEncoder } from 'serrate';
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const valueOffsets = Int32Array.from({ length: 1025 }, (_, at) => at << 10);
  const pages = () => makeData({ type: new Binary(), length: 1024, valueOffsets, data: new Uint8Array(1 << 20) });
  const read = () => [new Table({ x: makeVector(new Int32Array(1024)), page: makeVector(pages()) })];
  const encoder = await createEncoder({ features: [{ name: 'x', kind: 'dense' }] }, { device: 'cpu', threads: 2 });
  const source = { splits: () => Array(300).fill({ rows: 1024 }), read };
  const loader = encoder.batches(source, { batchSize: 1000, shuffle: { rows: 4096 }, keep: ['page'] });
  const firstBytes = process.memoryUsage.rss();
  for await (const batch of loader) {
    batch.release();
    collectGarbage();
    if (loader.stats.batches < 150) continue;
    for (let round = 0; round < 3; round++) await setTimeout(100).then(() => collectGarbage());
    const { arrayBuffers, rss } = process.memoryUsage();
    console.log(JSON.stringify([arrayBuffers >> 20, (rss - firstBytes) >> 20]));
    break;
  }
`;

test('a shuffle holds only a few windows of kept columns, however slow the consumer', () => {
  const [megabytes, grownMegabytes] = JSON.parse(runScript(MEASURE_KEPT));
  assert.ok(megabytes > 4 && megabytes < 60, `${megabytes} MB are held`);
  // The windows are in the addon's memory. Holding the rows behind or those ahead would take 150 MB.
  if (!isSanitized) assert.ok(grownMegabytes < 120, `the process grew by ${grownMegabytes} MB`);
});

test.run();
