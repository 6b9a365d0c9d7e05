// What an encoder that was fitted on the clicks must know. The figures follow from the rows in clicks.ts.
import { fit } from 'serrate';
import * as assert from 'uvu/assert';
import { assertBatch, assertTableSizes } from '../../support/batch-assertions.ts';
import { denseOf, idsOf } from '../../support/batch-columns.ts';
import { fitReference } from '../../support/reference.ts';
import { scratchFile } from '../../support/scratch.ts';
import { BINARY, clickSpec, clickTable, DIGITS, LONG, REQUESTS, SHORT, SIZES, TRAINING } from './clicks.ts';

export const clickReference = fitReference(clickSpec(scratchFile('sizes.json', SIZES)), TRAINING);

const IDS = {
  item: [[2], [3], [4], [5], [1]],
  history: [[3, 5], [], [1, 2], [4], [2]],
  zip: [[0], [1], [2], [0], []],
  color: [[2], [5], [2], [1], [0]],
  size: [[2], [3], [1], [1], []],
  colorAndSize: [[1], [7], [1], [1], [1]],
  ageGroup: [[0], [1], [], [2], [3]],
};

const NUMBERS = {
  price: [14, 0, -7, 0, 7].map((fromMean) => fromMean / Math.sqrt(14)),
  age: [0, 10, 30, 49, 180].map((fromLeast) => fromLeast / 90),
};

function checkInspection(encoder) {
  const { rows, features } = encoder.inspect();
  const { item, size, color, price, age, ageGroup } = Object.fromEntries(features.map((one) => [one.name, one]));
  const countsOf = ({ topKeys }) => topKeys.map(({ count }) => count);
  assert.is(rows, 8);
  assert.equal([item, size, color].map(countsOf), [
    [6, 4, 3, 3],
    [20, 9],
    [null, null, null, null],
  ]);
  assert.equal([item.keys, item.distinctKeys, item.rareRate], [4, 5, 1 / 17]);
  assert.equal([price.nullRate, price.fitted], [1 / 8, { fill: 7, mean: 7, std: Math.sqrt(14) }]);
  assert.equal(age.fitted, { fill: 40, min: 10, max: 100 });
  assert.equal(ageGroup.fitted, { boundaries: [20, 40, 60] });
}

export async function checkClickEncoder(encoder, options) {
  const batch = await encoder.encode(clickTable(REQUESTS));
  for (const [name, ids] of Object.entries(IDS)) assert.equal(idsOf(batch, name), ids, name);
  for (const [name, values] of Object.entries(NUMBERS))
    assert.equal(denseOf(batch, name), values.map(Math.fround), name);
  assertBatch(batch, clickReference.encode(REQUESTS));
  assertTableSizes(encoder, clickReference);
  assert.equal(encoder.decode('history', [0, 1, 2, 3, 4, 5]), [null, null, SHORT, LONG, DIGITS, BINARY]);
  checkInspection(encoder);

  const extended = await fit(encoder.spec, clickTable([...REQUESTS, REQUESTS[2]]), { ...options, extend: encoder });
  assert.equal(extended.decode('item', [2, 3, 4, 5, 6]), [SHORT, LONG, DIGITS, BINARY, 'new']);
}
