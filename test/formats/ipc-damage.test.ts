import { createEncoder, SerrateError } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { collect } from '../support/batch-columns.ts';
import { ipcOf } from '../support/columnar-files.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';

const ids = { method: 'hash', buckets: 10 };
const encoder = await createEncoder({ features: ['x', 'y'].map((name) => ({ name, kind: 'sparse', ids })) });
const rows = [
  { x: ['a', null], y: 'p' },
  { x: null, y: null },
  { x: ['bc'], y: 'q' },
];
const whole = tableOf({ x: 'list<utf8>', y: 'dictionary<int8,utf8>' }, rows);
const table = whole.concat(whole);
const read = (file) => collect(encoder.batches(file));

for (const form of ['file', 'stream']) {
  const sound = ipcOf(table, form);

  test(`the ${form} form is refused wherever it is cut, even between messages`, async () => {
    for (let size = 0; size < sound.length; size += 4) {
      const file = scratchFile('rows.arrow', sound.subarray(0, size));
      await assertRefused(() => read(file), { code: 'BAD_DATA', file, words: ['cut short'] });
    }
  });

  test(`an absurd number anywhere in the ${form} form gives all the rows or an error that names the file`, async () => {
    let refusals = 0;
    for (const number of [2 ** 31 - 1, -4]) {
      for (let at = 0; at + 4 <= sound.length; at += 4) {
        const bytes = Buffer.from(sound);
        bytes.writeInt32LE(number, at);
        const file = scratchFile('rows.arrow', bytes);
        const outcome = await read(file).catch((error) => error);
        if (Array.isArray(outcome)) assert.is(outcome[0]?.rows, table.numRows, `${number} at ${at}`);
        else assert.ok(outcome instanceof SerrateError && outcome.file === file, `${number} at ${at}: ${outcome}`);
        if (!Array.isArray(outcome)) refusals++;
      }
    }
    assert.ok(refusals > sound.length / 8);
  });
}

test('a second stream after the first is refused, not passed over', async () => {
  const file = scratchFile('rows', Buffer.concat([ipcOf(table, 'stream'), ipcOf(table, 'stream')]));
  await assertRefused(() => read(file), { code: 'BAD_DATA', file, words: ['follow its end marker'] });
});

test.run();
