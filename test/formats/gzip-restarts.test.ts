// One large gzip file is read in blocks, which start at its restart points.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { createEncoder, fit, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect, denseOf } from '../support/batch-columns.ts';
import { withBlocks } from '../support/environment.ts';
import { fitParts } from '../support/fitted-parts.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { noise, paddedText } from '../support/large-gzip.ts';
import { ascending, numberedSpec, passesOver, passOver, range } from '../support/numbered-sources.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const ROWS = 6000;
const text = paddedText(ROWS);
const packed = gzipSync(text, { level: 1 });
const stored = gzipSync(text, { level: 0 });
const encoder = await createEncoder(numberedSpec, { device: 'cpu', threads: 3 });
/** With a window of one row, the order shows the blocks. */
const SHUFFLED = { shuffle: { rows: 1 }, seed: 5, batchSize: 500 };

const restartsIn = (index) => JSON.parse(readFileSync(index, 'utf8')).files[0].gzip.restarts;
const statesFileOf = (index) =>
  join(
    dirname(index),
    readdirSync(dirname(index)).find((name) => /\.restarts$/.test(name)),
  );
const runsIn = (ids) => ids.filter((id, at) => id !== ids[at - 1] + 1).length;
const checksumOf = (value) => createHash('sha256').update(JSON.stringify(value));

function writeAt(file, content) {
  writeFileSync(file, content);
  utimesSync(file, 1e9, 1e9);
  return file;
}

async function indexed(content) {
  const [file, index] = [writeAt(scratchPath('rows.gz'), content), scratchPath('index.json')];
  const { ids } = await passOver(encoder, file, { ...SHUFFLED, index });
  return { file, index, ids };
}

const FORMS = {
  'one member': () => packed,
  'stored blocks': () => stored,
  'members of one block': () =>
    gzipMembers(
      text,
      range(Math.floor(text.length / 9001), 1).map((at) => at * 9001),
    ),
  'empty members and padding': () => Buffer.concat([gzipMembers(text, [3, 2e6, 2e6, 2e6 + 1]), Buffer.alloc(999)]),
};

for (const [name, make] of Object.entries(FORMS)) {
  test(`${name}: blocks are shuffled, and give every row once in any pass`, async () => {
    const { file, index, ids } = await indexed(make());
    assert.ok(restartsIn(index).length >= 4 && runsIn(ids) >= 3);
    assert.equal(ascending(ids), range(ROWS));
    assert.equal((await passOver(encoder, file, { index, keep: ['note'] })).ids, range(ROWS));
    assert.ok(statSync(index).size + statSync(statesFileOf(index)).size < statSync(file).size / 30);
  });
}

testEveryVariant('a rank without the index, or with other threads and reads, has the same blocks', async (options) => {
  const { file, index, ids } = await indexed(packed);
  const other = await createEncoder(numberedSpec, { ...options, threads: 1 });
  const second = await withBlocks({ bytes: 4099 }, () =>
    passOver(other, file, { ...SHUFFLED, index: false, shard: { index: 1, count: 2 } }),
  );
  const first = await passOver(other, file, { ...SHUFFLED, index, shard: { index: 0, count: 2 } });
  assert.equal([...first.ids, ...second.ids], ids);
});

test('a fit fills the same index, and later fits and their shards read it', async () => {
  const { file, index } = await indexed(packed);
  const spec = { features: [{ name: 'id', kind: 'dense', normalize: { method: 'zscore' } }] };
  const fitted = scratchPath('index.json');
  const expected = (await fit(spec, file, { index: fitted })).inspect();
  assert.is(readFileSync(fitted, 'utf8'), readFileSync(index, 'utf8'));
  utimesSync(index, 1000, 1000);
  assert.equal((await fit(spec, file, { index })).inspect(), expected);
  assert.equal((await merge((await fitParts(spec, file, 3, { index })).folder)).inspect(), expected);
  assert.is(statSync(index).mtimeMs, 1_000_000);
});

test('a pass resumes on other ranks with every unread row once', async () => {
  const { file, index } = await indexed(packed);
  const options = { mode: 'train', shuffle: { rows: 700 }, batchSize: 450, index };
  const before = await passesOver(encoder, file, { ...options, ranks: 2 });
  const after = await passesOver(encoder, file, { ...options, ranks: 3, resume: before[0].states[3] });
  const read = before.flatMap(({ batches }) => batches.slice(0, 3).flat());
  assert.equal(ascending([...read, ...after.flatMap(({ ids }) => ids)]), range(ROWS));
});

test('a state of version 1 keeps the file as one block, through a later state too', async () => {
  const { file, index } = await indexed(packed);
  const { seed, epoch, windowRows, parts, stages } = (await passOver(encoder, file, { ...SHUFFLED, index })).states[2];
  const fields = { seed, epoch, windowRows, parts, stages };
  const checksum = checksumOf(fields).digest('base64url').slice(0, 12);
  const resume = { format: 'serrate-loader-state', version: 1, ...fields, checksum };
  const { ids, states } = await passOver(encoder, file, { ...SHUFFLED, index, resume });
  assert.equal(ids, range(ROWS, 1000));
  assert.equal((await passOver(encoder, file, { ...SHUFFLED, index, resume: states[1] })).ids, range(ROWS, 1500));
});

test('the rule that places blocks never changes, as states count on it', async () => {
  // Stored blocks of a fixed size, which no version of zlib has a say in.
  const bytes = Buffer.from(text);
  const blocks = range(Math.ceil(bytes.length / 50_000)).map((at) => {
    const own = bytes.subarray(at * 50_000, (at + 1) * 50_000);
    return Buffer.concat([Buffer.alloc(1), new Uint8Array(Uint16Array.of(own.length, ~own.length).buffer), own]);
  });
  const end = Buffer.from('010000ffff', 'hex');
  const { index } = await indexed(Buffer.concat([packed.subarray(0, 10), ...blocks, end, packed.subarray(-8)]));
  // 21 blocks are the first to pass 1 MiB.
  const rowAt = (byte) => bytes.toString('latin1', 0, byte).split('\r\n').length - 2;
  assert.equal(
    restartsIn(index).map(({ row }) => row),
    range(6, 1).map((at) => rowAt(at * 21 * 50_000)),
  );
});

test('rows that are longer than a window only make the blocks larger', async () => {
  const { file, index, ids } = await indexed(
    gzipSync(
      paddedText(300, (id) => (id === 9 ? 3e6 : 20_000)),
      { level: 1 },
    ),
  );
  assert.ok(restartsIn(index).length >= 3);
  assert.equal([ascending(ids), (await passOver(encoder, file, { index })).ids], [range(300), range(300)]);
});

test('a block too long to check beforehand is read, and checked at its end', async () => {
  const content = gzipSync(
    paddedText(3000, (id) => (id >= 1500 && id < 1503 ? 7e6 : 1000)),
    { level: 0 },
  );
  const { file, index, ids } = await indexed(content);
  const starts = restartsIn(index).map(({ storedByte }) => storedByte);
  assert.ok(starts.some((start, at) => start - starts[at - 1] > 16 << 20));
  assert.equal(ascending(ids), range(3000));
  writeAt(file, content.fill('!', 5e6, 5e6 + 1));
  await assertRefused(() => passOver(encoder, file, { index }), { code: 'BAD_DATA', file, words: ['corrupt'] });
});

test('JSON Lines is cut alike', async () => {
  const pads = noise(ROWS * 700);
  const lines = range(ROWS).map((id) => JSON.stringify({ id, guard: 1, pad: pads.slice(id * 700, (id + 1) * 700) }));
  const { file, index, ids } = await indexed(gzipSync(lines.join('\n'), { level: 1 }));
  assert.ok(restartsIn(index).length >= 2 && runsIn(ids) >= 2);
  assert.equal([ascending(ids), (await passOver(encoder, file, { index })).ids], [range(ROWS), range(ROWS)]);
});

test("a folder's column is there in every block", async () => {
  const [folder, index] = [scratchFolder({ 'day=7/rows.gz': packed }), scratchPath('index.json')];
  const spec = { features: [...numberedSpec.features, { name: 'day', kind: 'dense' }] };
  const fitted = await fit(spec, folder, { index });
  assert.ok(restartsIn(index).length >= 4);
  for (const options of [{}, SHUFFLED]) {
    const batches = await collect(fitted.batches(folder, { ...options, index }));
    assert.equal([ascending(denseOf(batches, 'id')), denseOf(batches, 'day')], [range(ROWS), Array(ROWS).fill(7)]);
  }
});

test('a bad row in a later block has its own line', async () => {
  const bad = text.replace('\n5000,1,', '\n5000,word,');
  const [file, index] = [scratchFile('rows.gz', gzipSync(bad, { level: 1 })), scratchPath('index.json')];
  await fit(numberedSpec, file, { index, onBadRow: 'skip' });
  const line = bad.slice(0, bad.indexOf(',word,')).split('\n').length;
  await assertRefused(() => passOver(encoder, file, { index }), { code: 'BAD_DATA', file, line, column: 'guard' });
});

test('damage after the count is an error before any wrong row, even for a rank that stops inside the block', async () => {
  const { file, index } = await indexed(stored);
  writeAt(file, Buffer.from(stored).fill('9', ...[1, 2].map((at) => stored.indexOf('\n2900,1,') + at)));
  const refusal = { code: 'BAD_DATA', file, words: ['gzip', 'corrupt'] };
  for (const options of [{}, SHUFFLED, { shard: { index: 0, count: 2 } }]) {
    await assertRefused(async () => {
      for await (const batch of encoder.batches(file, { batchSize: 10, ...options, index }))
        assert.not.ok(denseOf(batch, 'id').includes(9900));
    }, refusal);
  }
  await assertRefused(() => fit(numberedSpec, file, { index }), refusal);
});

test('a sound change that hides from the fingerprint fails one pass, which mends the index', async () => {
  const [before, after] = ['2900', '9900'].map((id) => {
    const bytes = Buffer.from(text.replace('\n2900,1,', `\n${id},1,`));
    return Buffer.concat([bytes.subarray(0, 4e6), bytes.subarray(4e6)].map((part) => gzipSync(part, { level: 0 })));
  });
  const { file, index } = await indexed(before);
  writeAt(file, after);
  await assertRefused(() => passOver(encoder, file, { index }), { code: 'INCOMPATIBLE', file, words: ['afresh'] });
  assert.is((await passOver(encoder, file, { index })).ids[2900], 9900);
});

test('restart points that are lost or damaged are made again, and change no order', async () => {
  const { file, index, ids } = await indexed(packed);
  const [states, entries] = [statesFileOf(index), JSON.parse(readFileSync(index, 'utf8'))];
  const good = readFileSync(states);
  const files = entries.files.map(({ gzip: _, ...entry }) => entry);
  for (const spoil of [
    () => rmSync(states),
    () => writeFileSync(states, good.subarray(1)),
    () => writeFileSync(states, Buffer.from(good).fill(0xaa, 0, 1)),
    () => writeFileSync(states, Buffer.from(good).fill(0, 60_000, 60_100)),
    () => writeFileSync(index, JSON.stringify({ ...entries, files, sha256: checksumOf(files).digest('hex') })),
  ]) {
    spoil();
    assert.equal((await passOver(encoder, file, { ...SHUFFLED, index })).ids, ids);
    assert.ok(readFileSync(states).equals(good) && restartsIn(index).length > 0);
  }
});

test('ranks may count one file and replace its restart points at once', async () => {
  const [file, index] = [scratchFile('rows.gz', packed), scratchPath('index.json')];
  const ranks = range(4).map((rank) => passOver(encoder, file, { index, shard: { index: rank, count: 4 } }));
  assert.equal(
    (await Promise.all(ranks)).flatMap(({ ids }) => ids),
    range(ROWS),
  );
});

test.run();
