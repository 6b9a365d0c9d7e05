import { fit } from 'serrate';
import { test } from 'uvu';
import { assertBatches, assertTableSizes } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable, clickText } from '../support/click-log.ts';
import { atBlockSizes } from '../support/environment.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { fitReference } from '../support/reference.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

/** The CRC and the length that end each member. */
const TRAILER_BYTES = 8;

const rows = clickRows(3000);
const text = clickText(rows);
const packed = gzipMembers(text);
const reference = fitReference(clickSpec, rows);

async function assertReads(source, options) {
  const encoder = await fit(clickSpec, source, options);
  assertTableSizes(encoder, reference);
  assertBatches(await collect(encoder.batches(source)), reference.batches(rows));
}

test('gzip and plain files are told apart by content, not by name', async () => {
  await assertReads(scratchFile('clicks.csv', packed));
  await assertReads(scratchFile('clicks.csv.gz', text));
});

testEveryVariant('members that split a line, and empty members, are one stream', (options) => {
  const file = scratchFile('clicks.gz', gzipMembers(text, [0, 3, 1001, 1001, 1002, 70_000, text.length * 2]));
  return atBlockSizes([997], () => assertReads(file, options));
});

testEveryVariant('many gzip files keep their order', async (options) => {
  const bounds = [0, 2000, 2001, 2001, 2100, 2900, 2950, 3000];
  const parts = bounds
    .slice(1)
    .map((end, day) => [`day_${day}.gz`, gzipMembers(clickText(rows.slice(bounds[day], end)))]);
  await assertReads(scratchFolder(Object.fromEntries(parts)), { ...options, threads: 4 });
});

function flipped(position) {
  const bytes = Buffer.from(packed);
  bytes[position] ^= 0x55;
  return bytes;
}

const DAMAGED = {
  'cut in its header': packed.subarray(0, 5),
  'cut midway': packed.subarray(0, packed.length >> 1),
  'cut before its trailer': packed.subarray(0, -TRAILER_BYTES),
  'cut by one byte': packed.subarray(0, -1),
  'cut in the header of a second member': Buffer.concat([packed, packed.subarray(0, 4)]),
  'corrupt midway': flipped(packed.length >> 1),
  'with a wrong checksum': flipped(packed.length - TRAILER_BYTES),
  'with a wrong length': flipped(packed.length - 1),
  'with a corrupt start of a second member': Buffer.concat([packed, flipped(0)]),
};

for (const [name, content] of Object.entries(DAMAGED)) {
  test(`a gzip file ${name} is an error, never fewer rows`, async () => {
    const file = scratchFile('day_3.gz', content);
    // Corrupt data may inflate to a bad row before the checksum is reached.
    const expected = { code: ['BAD_DATA', 'IO'], file, words: name === 'corrupt midway' ? [] : [/gzip/i] };
    const encoder = await fit(clickSpec, clickTable(rows));
    await atBlockSizes([997], async () => {
      await assertRefused(() => fit(clickSpec, file), expected);
      await assertRefused(() => collect(encoder.batches(file)), expected);
    });
  });
}

test.run();
