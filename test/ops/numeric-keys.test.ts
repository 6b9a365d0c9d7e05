import { Int64, Table, Utf8, vectorFromArray } from 'apache-arrow';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { testEveryVariant } from '../support/variants.ts';

const SPEC = { features: [{ name: 'x', kind: 'sparse' }] };
const tableOf = (values, type) => new Table({ x: vectorFromArray(values, type) });

// Around each power of ten, where a key changes the form that a table holds it in.
const INTEGERS = Array.from({ length: 19 }, (_, power) => 10n ** BigInt(power))
  .flatMap((ten) => [ten - 1n, ten, ten + 1n, -ten])
  .filter((value, at, all) => all.indexOf(value) === at);
const LOOKALIKES = [
  '0100000000',
  '10000000/',
  '10000000:',
  '/00000000',
  ':00000000',
  '1000000°',
  '100000000.5',
  '+100000000',
  '1\u00000000000',
];

testEveryVariant(
  'an integer of any length has the id of its text, and nothing that resembles it does',
  async (options) => {
    const keys = [...INTEGERS.map(String), ...LOOKALIKES];
    const encoder = await fit(SPEC, tableOf(keys, new Utf8()), options);
    const sorted = keys.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
    const expected = keys.map((key) => 2 + sorted.indexOf(key));
    assert.equal([...encoder.encodeSync(tableOf(keys, new Utf8())).sparse.values], expected);
    assert.equal(
      [...encoder.encodeSync(tableOf(INTEGERS, new Int64())).sparse.values],
      expected.slice(0, INTEGERS.length),
    );
    assert.equal(encoder.decode('x', expected), keys);
  },
);

test.run();
