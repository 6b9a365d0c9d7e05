// Processor time is counted, and not turns or delays, so that other programs on the machine change nothing.
import { existsSync, readFileSync } from 'node:fs';
import { tableFromArrays } from 'apache-arrow';
import { fit, openWriter } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { columnOf } from '../support/arrow-tables.ts';

const ROWS = 200_000;
/** Half a second, so that a tick more or less is nothing. */
const MEASURED_TICKS = 50;
/** The loop's thread still starts the work and allocates its results. */
const MOST_SHARE = 0.25;
const testWithProc = existsSync('/proc/thread-self/stat') ? test : test.skip;

const spec = {
  features: Array.from({ length: 30 }, (_, index) => ({ name: `f${index}`, column: 'x', kind: 'sparse' })),
};
const keys = Array.from({ length: ROWS }, (_, row) => `a-key-too-long-to-be-inline-${row % 1000}`);
const table = columnOf('utf8', keys);
const options = { device: 'cpu', threads: 1 };
const encoder = await fit(spec, table.slice(0, 1000), options);

/** User and system time, which are the 12th and 13th fields after the program's name. */
function ticksOf(who) {
  const fields = readFileSync(`/proc/${who}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return Number(fields[11]) + Number(fields[12]);
}

/** The share of the processor time that `work` takes which the event loop's thread spends. */
async function loopShareOf(work) {
  await work();
  const [loop, all] = ['thread-self', 'self'].map(ticksOf);
  while (ticksOf('self') - all < MEASURED_TICKS) await work();
  return (ticksOf('thread-self') - loop) / (ticksOf('self') - all);
}

const scores = Float64Array.from({ length: ROWS }, (_, row) => Math.sqrt(row % 50_000));
const scored = tableFromArrays({ scores }).assign(table);

async function writeScored(format) {
  const writer = await openWriter('/dev/null', { format, threads: 1 });
  for (let count = 0; count < 5; count++) await writer.write(scored);
  await writer.close();
}

const CALLS = {
  fit: async () => (await fit(spec, table, options)).close(),
  encode: async () => (await encoder.encode(table)).release(),
  async batches() {
    for await (const batch of encoder.batches(table, { batchSize: ROWS })) batch.release();
  },
  'writing CSV': () => writeScored('csv'),
};

for (const [name, call] of Object.entries(CALLS)) {
  testWithProc(`${name} runs off the event loop`, async () => {
    const share = await loopShareOf(call);
    assert.ok(share < MOST_SHARE, `the event loop did ${share} of the work`);
  });
}

testWithProc('encodeSync runs on it, so the measure tells the two apart', async () => {
  const share = await loopShareOf(() => encoder.encodeSync(table).release());
  assert.ok(share > 1 - MOST_SHARE, `the event loop did ${share} of the work`);
});

test.run();
