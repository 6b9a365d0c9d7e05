// A loaded vocabulary keeps its first 4,096 keys in a list, and finds the rest in its table when they are asked for.
import { fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { writeValueCounts } from '../../dist/jobs/store/value-counts.js';
import { columnOf } from '../support/arrow-tables.ts';
import { assertBatch } from '../support/batch-assertions.ts';
import { assertSameEncoder, CPU, digestsOf, savedFolder, vocabulary } from '../support/fitted-parts.ts';
import { numbersFrom } from '../support/sampling-specs.ts';
import { contentsOf, scratchPath } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const LISTED = 4096;
const SPELLINGS = [(n) => `k${n}`, (n) => `a key that is long ${n}`, (n) => `${n}000000007`, (n) => `é\0${n}`];
const keysOf = (count) => numbersFrom(0, count).map((n) => SPELLINGS[n % SPELLINGS.length](n));
const specWith = (ids) => ({ features: [vocabulary('x', ids, { fill: '' })] });
const assertSameJson = (a, b, what) => assert.ok(JSON.stringify(a) === JSON.stringify(b), `${what} differs`);

const keys = keysOf(6000);
/** The empty key is rarer than the 4,500 that come twice, so it is not among the listed ones. */
const table = columnOf('utf8', [...keys, ...keys.slice(0, 4500), '']);
const later = columnOf('utf8', [...keys.slice(5000), 'new', 'a new key that is long']);
const everyKeyOf = (encoder) => encoder.decode('x', numbersFrom(0, encoder.tableSizes.x));

async function savedCounts(encoder) {
  const folder = scratchPath('counts');
  await writeValueCounts(encoder, folder);
  return digestsOf(contentsOf(folder));
}

const extended = (encoder) => fit(encoder.spec, later, { ...CPU, extend: encoder });

/** Each needs the keys that are not listed. */
const USES = {
  decode: (loaded, fitted) => assertSameJson(everyKeyOf(loaded), everyKeyOf(fitted), 'decode'),
  inspect: (loaded, fitted) => assertSameJson(loaded.inspect({ top: 9999 }), fitted.inspect({ top: 9999 }), 'inspect'),
  save: assertSameEncoder,
  writeValueCounts: async (loaded, fitted) => assert.equal(await savedCounts(loaded), await savedCounts(fitted)),
  extend: async (loaded, fitted) => assertSameEncoder(await extended(loaded), await extended(fitted)),
};

const VOCABULARIES = {
  fitted: {},
  'fitted from id 0': { unknown: { id: 0 } },
  'fitted from id 8': { unknown: { buckets: 7 } },
  'with scattered ids': { values: Object.fromEntries(keys.map((key, at) => [key, 2 * (keys.length - at)])) },
};
for (const [name, ids] of Object.entries(VOCABULARIES)) {
  test(`a loaded vocabulary, ${name}, has every key for whichever use comes first`, async () => {
    const fitted = await fit(specWith(ids), table, CPU);
    const folder = await savedFolder(fitted);
    for (const use of Object.values(USES)) await use(await loadEncoder(folder, CPU), fitted);
  });
}

test('ids decode to their keys on both sides of the last listed one', async () => {
  for (const count of [LISTED - 1, LISTED, LISTED + 1]) {
    const own = keysOf(count);
    const loaded = await loadEncoder(await savedFolder(await fit(specWith(), columnOf('utf8', own), CPU)), CPU);
    assertSameJson(loaded.decode('x', loaded.encodeSync(columnOf('utf8', own)).sparse.values), own, `${count} keys`);
  }
});

test('an encoder that was extended, whose counts no longer fall, loads whole', async () => {
  const fitted = await extended(await fit(specWith(), table, CPU));
  const loaded = await loadEncoder(await savedFolder(fitted), CPU);
  for (const use of [USES.inspect, USES.decode, USES.save]) await use(loaded, fitted);
});

testEveryVariant('the keys are found again while other calls encode', async (options) => {
  const fitted = await fit(specWith(), table, CPU);
  const loaded = await loadEncoder(await savedFolder(fitted), options);
  const expected = fitted.encodeSync(table);
  const encode = async () => assertBatch(await loaded.encode(table), expected);
  await Promise.all([encode, USES.extend, USES.save, encode, USES.writeValueCounts].map((use) => use(loaded, fitted)));
  USES.decode(loaded, fitted);
  await encode();
});

test.run();
