// Cells that the GPU finds itself, and the blocks that it leaves to the CPU's reader.
import fc from 'fast-check';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect } from '../support/batch-columns.ts';
import { withBlocks } from '../support/environment.ts';
import { CPU } from '../support/fitted-parts.ts';
import { checkProperty } from '../support/properties.ts';
import { warningsOf } from '../support/sampling-assertions.ts';
import { scratchFile } from '../support/scratch.ts';
import { simulating, testEveryOrder, trafficOf } from '../support/simulation.ts';

const hashed = (name) => ({ name, kind: 'sparse', fill: '', ids: { method: 'hash', buckets: 1_000_003 } });
const specWith = (input) => ({
  input: { columns: ['a', 'unread', 'n', 'b'], missing: ['NA'], encoding: 'utf-8', ...input },
  features: [hashed('b'), { name: 'n', kind: 'dense' }, hashed('a')],
});

/** All that a pass shows: its batches and kept text, its warnings, and how it ended. */
async function outcomeOf(spec, file, options, onBadRow) {
  const encoder = await createEncoder(spec, options);
  const outcome = { batches: [] };
  outcome.warnings = await warningsOf(async () => {
    try {
      for await (const { sparse, dense, kept } of encoder.batches(file, { batchSize: 5, onBadRow, keep: ['a', 'b'] }))
        outcome.batches.push(`${sparse.values} ${dense.values} ${kept}`);
    } catch ({ message }) {
      outcome.error = message;
    }
  });
  encoder.close();
  return outcome;
}

const latin1 = (text) => Buffer.from(text).toString('latin1');
const usual = fc.constantFrom('', ' ', 'NA', ' NA ', 'k', '\0', 'long'.repeat(9), ...['é', '€', '😀'].map(latin1));
/** Each is wrong somewhere, or needs the CPU's reader. */
const unusual = fc.constantFrom(
  '\r',
  '\n',
  '\n\n',
  '¦',
  '"',
  '"q"',
  '\x80',
  '\xC3',
  '\xE2\x82',
  '\xC0\xAF',
  '\xED\xA0\x80',
);
const cellOf = (piece) => fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(''));
const rowOf = (piece, number) =>
  fc.tuple(cellOf(piece), cellOf(piece), number, cellOf(piece), fc.constantFrom('\n', '\r\n'));
const cleanRow = rowOf(usual, fc.constantFrom('1', ' 2 ', '', 'NA'));
const anyRow = rowOf(fc.oneof({ arbitrary: usual, weight: 6 }, unusual), fc.constantFrom('3', '', 'word'));
const texts = fc.record({
  rows: fc.array(fc.oneof({ arbitrary: cleanRow, weight: 12 }, anyRow), { minLength: 1, maxLength: 40, size: 'max' }),
  delimiter: fc.constantFrom(',', '\t', ' '),
  shortRows: fc.constantFrom(undefined, 'fill'),
  onBadRow: fc.constantFrom(undefined, 'skip'),
  bytes: fc.constantFrom(undefined, 64, 250),
});

testEveryOrder('any text gives the rows, warnings and errors that the CPU gives', (options) =>
  checkProperty(120, texts, async ({ rows, delimiter, shortRows, onBadRow, bytes }) => {
    const lines = rows.map((row) => row.slice(0, 4).join('¦') + row[4]);
    const file = scratchFile('rows', Buffer.from(`a¦b¦1¦c\n${lines.join('')}`.replaceAll('¦', delimiter), 'latin1'));
    const spec = specWith({ delimiter, shortRows });
    const onGpu = await withBlocks({ bytes }, () => outcomeOf(spec, file, options, onBadRow));
    assert.equal(onGpu, await outcomeOf(spec, file, CPU, onBadRow));
  }),
);

testEveryOrder('a short line and a long one do not pass for two whole ones', async (options) => {
  const file = scratchFile('rows', `${'a,b,1,c\n'.repeat(9)}a,b,1\nc,a,b,1,c\n`);
  const spec = specWith({ delimiter: ',' });
  const outcome = await outcomeOf(spec, file, options);
  assert.match(outcome.error, /line 10\b.*3 cells where 4/);
  assert.equal(outcome, await outcomeOf(spec, file, CPU));
});

test('usual text is sent once as it is, and only an unusual block is sent again', () =>
  simulating(async (options) => {
    const encoder = await createEncoder(specWith({ delimiter: ',' }), { ...options, threads: 1 });
    const lines = ' é ,unread,12,NA\r\n'.repeat(50_000);
    const timesSent = async (text) => {
      const file = scratchFile('rows', text);
      const pass = () => withBlocks({ bytes: 100_000 }, () => collect(encoder.batches(file, { batchSize: 65_536 })));
      return (await trafficOf(pass)).sentBytes / Buffer.byteLength(text);
    };
    const [clean, withBlankLine] = [await timesSent(lines + lines), await timesSent(`${lines}\n${lines}`)];
    assert.ok(clean >= 1 && clean < 1.02, `${clean} times the text was sent`);
    assert.ok(withBlankLine > 1.1 && withBlankLine < 1.5, `${withBlankLine} times the text was sent`);
  }));

test.run();
