import { join } from 'node:path';
import { type Data, Field, Int64, List, makeData, RecordBatch, Utf8 } from 'apache-arrow';
import type { Spec } from 'serrate';
import { arrowParts, readArrowParts } from '../data/arrow-parts.ts';
import { fittedEncoder } from '../data/fitted-encoder.ts';
import type { FittedInputs, Input } from '../data/input.ts';
import { scramble, seededRandom } from '../data/random.ts';
import { Zipf } from '../data/zipf.ts';
import type { Settings } from '../settings.ts';

/** `text` is utf8 with the steps joined by `;`, and `lists` is list<int64>. Both hold the same keys. */
export type Layout = 'text' | 'lists';

const FEATURES = Array.from({ length: 20 }, (_, index) => `seq_${index}`);
const STEPS = 50;
/** For each feature: the catalogue of a mid-sized shop. */
const KEYS = 100_000;
/** As in the Criteo cases, so that some keys are rare. `peers/sequences_pyarrow.py` has the same. */
const MIN_COUNT = 3;
/** A row holds 1,000 ids where Criteo's holds 26, so this many of `--rows` make one: a few seconds for a peer. */
const ROWS_DIVISOR = 64;
/** One batch of the default size. */
const PART_ROWS = 8192;
/** Whole batches, as in the other cases, so that memory which is taken once is there. */
const WARM_UP_ROWS = 2 * PART_ROWS;

const SPEC: Spec = {
  features: FEATURES.map((name) => ({
    name,
    kind: 'sparse',
    sequence: {},
    ids: { method: 'vocabulary', minCount: MIN_COUNT },
  })),
};

function textColumn(keys: Uint32Array, rows: number): Data {
  const cells = Array.from({ length: rows }, (_, row) => keys.subarray(row * STEPS, (row + 1) * STEPS).join(';'));
  const valueOffsets = new Int32Array(rows + 1);
  for (const [row, cell] of cells.entries()) valueOffsets[row + 1] = valueOffsets[row] + cell.length;
  return makeData({ type: new Utf8(), length: rows, valueOffsets, data: new TextEncoder().encode(cells.join('')) });
}

function listColumn(keys: Uint32Array, rows: number): Data {
  const data = new BigInt64Array(keys.length);
  for (let at = 0; at < keys.length; at++) data[at] = BigInt(keys[at]);
  const child = makeData({ type: new Int64(), length: keys.length, data });
  const valueOffsets = Int32Array.from({ length: rows + 1 }, (_, row) => row * STEPS);
  return makeData({ type: new List(new Field('item', child.type, true)), length: rows, valueOffsets, child });
}

function* recordBatches(layout: Layout, rows: number, seed: number): Generator<RecordBatch> {
  const random = seededRandom(seed);
  const ranks = new Zipf(KEYS);
  const columnOf = layout === 'text' ? textColumn : listColumn;
  for (let part = 0; part * PART_ROWS < rows; part++) {
    const length = Math.min(PART_ROWS, rows - part * PART_ROWS);
    const columns = FEATURES.map((name, feature) => {
      const keys = new Uint32Array(length * STEPS).map(() => scramble(feature * KEYS + ranks.draw(random)));
      return [name, columnOf(keys, length)];
    });
    yield new RecordBatch(Object.fromEntries(columns));
  }
}

/** The files last only for one benchmark, so a changed generator is never served old ones. */
function sequenceInput(layout: Layout, rows: number, { scratch, seed }: Settings): Promise<Input> {
  return arrowParts(join(scratch, `sequence-${layout}-${rows}-rows`), rows, recordBatches(layout, rows, seed));
}

export async function sequenceWorkload(layout: Layout, settings: Settings): Promise<FittedInputs> {
  const input = await sequenceInput(layout, Math.ceil(settings.rows / ROWS_DIVISOR), settings);
  const warmUp = await sequenceInput(layout, Math.min(WARM_UP_ROWS, input.rows), settings);
  const encoder = await fittedEncoder(`sequence-${layout}`, SPEC, await readArrowParts(input.path), settings);
  return { input, warmUp, encoder };
}
