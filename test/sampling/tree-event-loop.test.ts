// Processor time is counted, and not delays, so that other programs on the machine change nothing.
import { existsSync, readFileSync } from 'node:fs';
import { buildTree } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readTree } from '../../dist/jobs/tree/read-tree.js';
import { scratchFile } from '../support/scratch.ts';

const ITEMS = 200_000;
/** Half a second, so that a tick more or less is nothing. */
const MEASURED_TICKS = 50;
/** The loop's thread still opens the files and allocates the result. */
const MOST_SHARE = 0.25;
const testWithProc = existsSync('/proc/thread-self/stat') ? test : test.skip;

const fileOf = (header, lineOf) =>
  scratchFile('items.txt', `${header}\n${Array.from({ length: ITEMS }, (_, at) => lineOf(at)).join('\n')}\n`);
const items = fileOf('item,category,price', (at) => `item-${(at * 7919) % ITEMS},c${at % 100},${at / 4}`);
const torchTree = {
  source: fileOf('id:int64\tweight:float\tfeature:string', (at) => `${at}\t1.0\t${Math.min(at, 1)},${at}`),
  edges: fileOf('src_id:int64\tdst_id:int64\tweight:float', (at) => `${at === 0 ? -1 : 0}\t${at}\t1.0`),
};

/** User and system time, which are the 12th and 13th fields after the program's name. */
function ticksOf(who) {
  const fields = readFileSync(`/proc/${who}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return Number(fields[11]) + Number(fields[12]);
}

for (const [name, work] of Object.entries({
  'a tree is built': () => buildTree(items, { id: 'item', category: 'category', numeric: ['price'] }),
  "TorchEasyRec's tree is read": () => readTree(torchTree, { id: 'item', columns: ['item'] }),
})) {
  testWithProc(`${name} off the event loop`, async () => {
    await work();
    const [loop, all] = ['thread-self', 'self'].map(ticksOf);
    while (ticksOf('self') - all < MEASURED_TICKS) await work();
    const share = (ticksOf('thread-self') - loop) / (ticksOf('self') - all);
    assert.ok(share < MOST_SHARE, `the event loop did ${share} of the work`);
  });
}

test.run();
