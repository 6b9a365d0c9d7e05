import { rmSync, statSync, truncateSync } from 'node:fs';
import { createEncoder, SerrateError } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { localFileOf } from '../../dist/storage/local.js';
import { columnOf } from '../support/arrow-tables.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { seededRandom } from '../support/click-log.ts';
import { batchesFrom, parquetOf, sourceOf } from '../support/columnar-files.ts';
import { range } from '../support/numbered-sources.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { denseSpec } from '../support/single-feature.ts';

const sound = parquetOf(columnOf('int32', range(3000)), { groupRows: 1000 });
const footerStartOf = (bytes) => bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
const withBadPage = () => Buffer.from(sound).fill(0xff, footerStartOf(sound) >> 2, footerStartOf(sound) >> 1);

function assertDamaged(bytes, words = []) {
  const file = scratchFile('rows.parquet', bytes);
  return assertRefused(() => batchesFrom(denseSpec(), file), { code: 'BAD_DATA', file, words: ['Parquet', ...words] });
}

test('a file cut short anywhere is refused', async () => {
  for (const size of [0, 3, 4, 11, 12, 5000, footerStartOf(sound), sound.length - 8, sound.length - 1])
    await assertDamaged(sound.subarray(0, size), ['cut short']);
});

test('a footer of an absurd length is refused', async () => {
  for (const length of [0, 1, sound.length, 2 ** 32 - 1]) {
    const bytes = Buffer.from(sound);
    bytes.writeUInt32LE(length, bytes.length - 8);
    await assertDamaged(bytes);
  }
});

test('a file that has lost its middle is refused', async () => {
  await assertDamaged(Buffer.concat([sound.subarray(0, 5000), sound.subarray(footerStartOf(sound))]));
});

test('an encrypted file is named as such', async () => {
  await assertDamaged(Buffer.concat([sound.subarray(0, -4), Buffer.from('PARE')]), ['encrypted']);
});

test('a corrupt page is refused, and the next file reads', async () => {
  for (let round = 0; round < 2; round++) {
    await assertDamaged(withBadPage());
    assert.equal(denseOf(await batchesFrom(denseSpec(), scratchFile('sound', sound)), 'x'), range(3000));
  }
});

test('a footer that counts other rows than the pages hold is refused', async () => {
  const bytes = parquetOf(columnOf('int32', range(41)));
  // A count is an int64 field that follows the field before it, and its value is doubled.
  const counts = range(bytes.length).filter((at) => at > footerStartOf(bytes) && bytes.readUInt16BE(at - 1) === 0x1652);
  assert.is(counts.length, 3, 'of the file, the column and the row group');
  for (const rows of [40, 42]) {
    for (const changed of [counts, counts.slice(0, 1)]) {
      const wrong = Buffer.from(bytes);
      for (const at of changed) wrong[at] = 2 * rows;
      await assertDamaged(wrong, [`${rows} rows`]);
    }
  }
});

test('any changed byte gives all the rows or an error that names the file', async () => {
  const bytes = parquetOf(columnOf('int32', range(20)), { groupRows: 10 });
  const random = seededRandom(1);
  const encoder = await createEncoder(denseSpec());
  let refusals = 0;
  for (let round = 0; round < 60; round++) {
    const changed = Buffer.from(bytes);
    changed[Math.floor(random() * bytes.length)] ^= 1 + Math.floor(random() * 255);
    const file = scratchFile('rows.parquet', changed);
    const outcome = await collect(encoder.batches(file)).catch((error) => error);
    if (Array.isArray(outcome)) assert.is(denseOf(outcome, 'x').length, 20);
    else assert.ok(outcome instanceof SerrateError && outcome.file === file, String(outcome));
    if (!Array.isArray(outcome)) refusals++;
  }
  assert.ok(refusals > 0);
});

test('a loader goes on when another file fails', async () => {
  const count = 400_000;
  const encoder = await createEncoder(denseSpec(), { threads: 1 });
  const values = [];
  for await (const batch of encoder.batches(scratchFile('long', parquetOf(columnOf('int32', range(count)))))) {
    if (values.length === 0) await assertDamaged(withBadPage());
    values.push(...denseOf(batch, 'x'));
  }
  assert.is(values.length, count);
  assert.ok(values.every((value, at) => value === at));
});

test('a file that shrinks or vanishes once it is open is an error that says so', async () => {
  for (const [change, expected] of [
    [(path) => truncateSync(path, 100), { code: 'IO', words: ['changed'] }],
    [rmSync, { code: 'IO', words: [/no such file/i] }],
  ]) {
    const localPath = scratchFile('rows.parquet', sound);
    const stored = localFileOf(localPath, statSync(localPath));
    const file = { ...stored, readInto: (...place) => stored.readInto(...place).then(() => change(localPath)) };
    await assertRefused(() => batchesFrom(denseSpec(), sourceOf(file)), { ...expected, file: localPath });
  }
});

test.run();
