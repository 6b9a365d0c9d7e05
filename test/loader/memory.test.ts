import { linkSync } from 'node:fs';
import { join } from 'node:path';
import { fit, presets } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runScript, runSerrate } from '../support/processes.ts';
import { scratchFolder, scratchPath } from '../support/scratch.ts';

const FILE_ROWS = 100_000;

/** A sanitizer holds on to freed memory, so the size of a process says nothing under one. */
const testUnlessSanitized = process.env.LD_PRELOAD?.includes('san') ? test.skip : test;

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

testUnlessSanitized('ten times the rows take at most 10% more memory', async () => {
  const [sample, encoder] = [scratchPath('sample.tsv'), scratchPath('encoder')];
  runSerrate(['sample', '--rows', FILE_ROWS, '--out', sample]);
  await (await fit(presets.criteo(), sample, { device: 'cpu' })).save(encoder);

  const [small, large] = [4, 40].map((copies) => {
    const folder = scratchFolder();
    for (let copy = 0; copy < copies; copy++) linkSync(sample, join(folder, `day_${copy}.tsv`));
    const { rows, peakBytes } = JSON.parse(runScript(MEASURE, { args: { encoder, folder } }));
    assert.is(rows, copies * FILE_ROWS);
    return peakBytes;
  });
  assert.ok(large <= small * 1.1, `${small} bytes grew to ${large}`);
});

test.run();
