import { CompressionType, compressionRegistry, RecordBatchStreamWriter } from 'apache-arrow';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { denseOf } from '../support/batch-columns.ts';
import { atBlockSizes } from '../support/environment.ts';
import { paddedText } from '../support/large-gzip.ts';
import { ascending, numberedSpec, passesOver, passOver, range } from '../support/numbered-sources.ts';
import { parseJsonLines, runSerrate } from '../support/processes.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';
import { SKIPPABLE_FRAME, zstdFrame } from '../support/zstd-frames.ts';

/** What `zstd -19` made of 40 numbered rows, with a checksum. */
const FROM_THE_TOOL = Buffer.from(
  '28b52ffd24c72d0300724c1810b06b0da8ecdbb05496254dc2cc444e07ed11b446d016414b04ed10b442d006417b82f6a005' +
    '82f638ad71dae2b4c46987d30aa70d4e7b4efb6981d31eb7c66d714bdc0eb7c26d707b6ebf056e8fd6688b966887566883f6b4b7400983348ac91200ba4763fd',
  'hex',
);

const ROWS = 1500;
const text = Buffer.from(paddedText(ROWS));
const cuts = [0, 3, 1001, 1001, 700_000, text.length];
const frames = Buffer.concat(
  cuts.slice(1).flatMap((end, at) => [SKIPPABLE_FRAME, zstdFrame(text.subarray(cuts[at], end))]),
);
const encoder = await createEncoder(numberedSpec, { device: 'cpu' });
const idsIn = async (content) => (await passOver(encoder, scratchFile('rows', content))).ids;

test('zstd is told by its content', async () => {
  assert.equal(await idsIn(FROM_THE_TOOL), range(40));
  assert.equal(await idsIn(zstdFrame('')), []);
});

testEveryVariant('frames that split a line, and empty or skippable ones, are one stream', async (options) => {
  const file = scratchFile('rows.csv.zst', frames);
  await atBlockSizes([997], async () => {
    const fitted = await fit(numberedSpec, file, options);
    assert.equal((await passOver(fitted, file, { keep: ['note'] })).ids, range(ROWS));
  });
});

test('it is sharded and resumed', async () => {
  const [file, options] = [scratchFile('rows.csv.zst', frames), { mode: 'train', batchSize: 100, ranks: 2 }];
  const before = await passesOver(encoder, file, options);
  const after = await passesOver(encoder, file, { ...options, ranks: 3, resume: before[0].states[1] });
  const read = [...before.flatMap(({ batches }) => batches[0]), ...after.flatMap(({ ids }) => ids)];
  assert.equal(ascending(read), range(ROWS));
});

test('it may hold UTF-16', async () => {
  assert.equal(await idsIn(zstdFrame(Buffer.from(`\uFEFF${text}`, 'utf16le'))), range(ROWS));
});

test('it may hold JSON Lines', async () => {
  const lines = range(99).map((id) => JSON.stringify({ id, guard: 1 }));
  assert.equal(await idsIn(zstdFrame(lines.join('\n'))), range(99));
});

test('it comes through a pipe', () => {
  const command = ['encode', '-', '--spec', scratchFile('spec.json', JSON.stringify(numberedSpec))];
  assert.equal(denseOf(parseJsonLines(runSerrate(command, { input: frames }).stdout), 'id'), range(ROWS));
  assert.match(runSerrate(command, { input: frames.subarray(0, -1), status: 1 }).stderr, /standard input.*cut short/);
});

const REFUSED = {
  'cut in its header': [frames.subarray(0, 5), 'BAD_DATA', 'cut short'],
  'cut midway': [frames.subarray(0, 1_200_000), 'BAD_DATA', 'cut short'],
  'cut by one byte': [frames.subarray(0, -1), 'BAD_DATA', 'cut short'],
  'with other bytes after it': [Buffer.concat([frames, text.subarray(0, 99)]), 'BAD_DATA', 'corrupt'],
  'with a wrong checksum': [Buffer.from(FROM_THE_TOOL).fill(0, FROM_THE_TOOL.length - 2), 'BAD_DATA', 'corrupt'],
  'that needs a dictionary': [Buffer.from('28b52ffd015007010000', 'hex'), 'BAD_DATA', 'dictionary'],
  'with a window of 256 MiB': [zstdFrame(text, { windowLog: 28 }), 'LIMIT', '--long=27'],
};

for (const [name, [content, code, word]] of Object.entries(REFUSED)) {
  test(`a zstd file ${name} is an error, never fewer rows`, () => {
    const file = scratchFile('day_3.zst', content);
    return assertRefused(() => passOver(encoder, file), { code, file, words: ['zstd', word] });
  });
}

test('a window of 128 MiB is read', async () => {
  assert.equal(await idsIn(zstdFrame(text, { windowLog: 27 })), range(ROWS));
});

test("an Arrow buffer's stated size is checked, and not allocated", async () => {
  const pad = 'x'.repeat(6_000_000);
  const table = tableOf({ id: 'int32', guard: 'int32', pad: 'utf8' }, [{ id: 7, guard: 1, pad }]);
  compressionRegistry.set(CompressionType.ZSTD, { encode: zstdFrame });
  const writer = new RecordBatchStreamWriter({ compressionType: CompressionType.ZSTD });
  const bytes = Buffer.from(writer.writeAll(table).toUint8Array(true));
  const sizeAt = bytes.indexOf(Buffer.from('28b52ffd', 'hex')) - 8;
  assert.ok(bytes.length < 2000 && sizeAt > 0);
  const stating = (sizeBytes) => {
    bytes.writeBigInt64LE(BigInt(sizeBytes), sizeAt);
    return scratchFile('rows.arrows', bytes);
  };
  async function padIn(file) {
    for await (const { kept } of encoder.batches(file, { keep: ['pad'] })) return kept.getChild('pad').get(0);
  }
  assert.ok((await padIn(scratchFile('rows.arrows', bytes))) === pad);
  assert.ok((await padIn(stating(pad.length))) === pad);
  for (const sizeBytes of [-2, 9, pad.length - 1, pad.length + 1, 2 ** 62]) {
    const file = stating(sizeBytes);
    await assertRefused(() => padIn(file), { code: 'BAD_DATA', file, words: ['stated size'] });
  }
});

test.run();
