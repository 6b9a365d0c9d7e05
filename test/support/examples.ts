// Declares worked examples of one column, `x`, on every variant.
import { fit } from 'serrate';
import * as assert from 'uvu/assert';
import { columnOf } from './arrow-tables.ts';
import { collect } from './batch-columns.ts';
import { textOf } from './delimited-text.ts';
import { atBlockSizes } from './environment.ts';
import { assertRefused } from './refusals.ts';
import { scratchFile } from './scratch.ts';
import { testEveryVariant } from './variants.ts';

const ROUNDED_FIELDS = ['dense', 'weights', 'stepValues'];

const rowsOf = (cells) => cells.map((x) => ({ x }));
const fileOf = (cells) => scratchFile('x.tsv', textOf(['x'], rowsOf(cells), { delimiter: '\t' }));
const input = { delimiter: '\t' };

function fieldsOf({ dense, sparse, sequences: { x = {} }, labels, sampleWeights }, { tableSizes }) {
  const { values, lengths, weights } = sparse;
  const { steps, stepLengths, values: stepValues } = x;
  const arrays = { values, lengths, weights, steps, stepLengths, stepValues };
  Object.assign(arrays, { dense: dense.values, label: labels.y, sampleWeight: sampleWeights.w });
  const lists = Object.entries(arrays).map(([field, array]) => [field, array && [...array]]);
  return { ...Object.fromEntries(lists), tableSize: tableSizes.x };
}

/**
 * Each example has a `spec`, the Arrow `type` (default utf8), `cells`, other `training` cells if any, and the expected
 * values of some of the fields that `fieldsOf` lists. It is read as Arrow, as objects and, if utf8, as a text file.
 */
export function testExamples(examples) {
  for (const [name, { spec, type = 'utf8', cells, training = cells, ...expected }] of Object.entries(examples)) {
    testEveryVariant(name, async (options) => {
      const encoder = await fit(spec, columnOf(type, training), options);
      const batches = {
        Arrow: await encoder.encode(columnOf(type, cells, { cuts: [1], lead: 3 })),
        objects: encoder.encodeSync(rowsOf(cells)),
        ...(type === 'utf8' && { text: (await collect(encoder.batches(fileOf(cells), { input })))[0] }),
      };
      for (const [form, batch] of Object.entries(batches)) {
        const fields = fieldsOf(batch, encoder);
        for (const [field, value] of Object.entries(expected)) {
          const rounded = ROUNDED_FIELDS.includes(field) ? value?.map(Math.fround) : value;
          assert.equal(fields[field], rounded, `${field} from ${form}`);
        }
      }
    });
  }
}

/**
 * Each fault has a `spec`, a `type` (default utf8), a `good` cell to fit on, a `bad` one, and `words` of its message.
 * The bad cell is refused with its place, and is the only row that `onBadRow: 'skip'` leaves out.
 */
export function testFaults(faults) {
  for (const [name, { spec, type = 'utf8', good, bad, words }] of Object.entries(faults)) {
    testEveryVariant(`${name} is a bad row`, async (options) => {
      const encoder = await fit(spec, columnOf(type, [good]), options);
      const cells = [good, good, good, bad, good];
      const table = columnOf(type, cells, { cuts: [2], lead: 3 });
      const refusal = { code: 'BAD_DATA', column: 'x', words };
      const sources = [[table, { row: 3 }], ...(type === 'utf8' ? [[fileOf(cells), { line: 5 }]] : [])];
      const clean = fieldsOf(await encoder.encode(columnOf(type, Array(4).fill(good))), encoder);

      await atBlockSizes([2], async () => {
        await assertRefused(() => encoder.encode(table), { ...refusal, row: 3 });
        for (const [source, place] of sources) {
          await assertRefused(() => collect(encoder.batches(source, { input })), { ...refusal, ...place });
          const loader = encoder.batches(source, { input, onBadRow: 'skip' });
          assert.equal(fieldsOf((await collect(loader))[0], encoder), clean);
          assert.is(loader.stats.badRows, 1);
        }
      });
      if (type === 'utf8') await assertRefused(() => encoder.encodeSync(rowsOf(cells)), { ...refusal, row: 3 });
    });
  }
}
