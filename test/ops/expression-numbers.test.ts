import fc from 'fast-check';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { collect, denseOf, labelsOf } from '../support/batch-columns.ts';
import { seededRandom } from '../support/click-log.ts';
import { integersOf, numbersOf } from '../support/derived.ts';
import { range } from '../support/numbered-sources.ts';
import { checkProperty } from '../support/properties.ts';
import { BAD, evaluate, textOf, wholeIfExact } from '../support/reference/expressions.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const integers = fc.oneof(
  { weight: 4, arbitrary: fc.bigInt({ min: -4n, max: 9n }) },
  fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
  fc.constantFrom(-(2n ** 63n), 2n ** 63n - 1n, 2n ** 53n + 1n, 2n ** 32n),
);
const fractions = fc.integer({ min: -80, max: 80 }).map((eighths) => eighths / 8);
const { tree } = fc.letrec((tie) => {
  const call = (count, ...names) => fc.tuple(fc.constantFrom(...names), ...range(count).map(() => tie('operand')));
  return {
    operand: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('a', 'b', 'x').map((name) => ['column', name]),
      tie('tree'),
      fc.oneof(integers, fractions),
    ),
    tree: fc.oneof(
      call(2, '+', '-', '*', '/', '%', 'min', 'max'),
      call(2, '==', '!=', '<', '<=', '>', '>=', '&&', '||', 'coalesce'),
      call(1, '-', '!', 'abs', 'floor', 'ceil', 'round', 'sqrt', 'isMissing'),
      call(3, '?:'),
      call(2, '/').map((quotient) => ['floor', quotient]),
    ),
  };
});
const rows = fc.array(fc.record({ a: fc.option(integers), b: fc.option(integers), x: fc.option(fractions) }), {
  minLength: 30,
  maxLength: 40,
});

testEveryVariant('any arithmetic gives the reference values and bad rows, from text and from Arrow', (options) =>
  checkProperty(250, fc.record({ tree, rows }), async ({ tree, rows }) => {
    const spec = {
      derive: { y: textOf(tree), exact: 'coalesce(floor(y) % 1000003, 0)' },
      labels: [{ name: 'exact', type: 'int64' }],
      features: [
        { name: 'row', kind: 'dense' },
        { name: 'y', kind: 'dense', fill: -777, clip: { min: -1e30, max: 1e30 } },
      ],
    };
    const expected = rows.flatMap((row, at) => {
      const y = evaluate(tree, row);
      if (y === BAD) return [];
      const whole = evaluate(['coalesce', ['%', ['floor', tree], 1_000_003n], 0n], row);
      return [[at, Math.fround(Math.max(-1e30, Math.min(Number(y ?? -777), 1e30))) + 0, wholeIfExact(whole)]];
    });
    const numbered = rows.map((row, at) => ({ ...row, row: at }));
    const lines = numbered.map(({ row, a, b, x }) => [row, a, b, x].join());
    const encoder = await createEncoder(spec, options);
    for (const source of [
      tableOf({ row: 'int32', a: 'int64', b: 'int64', x: 'float32' }, numbered, { cuts: [7] }),
      scratchFile('rows.csv', ['row,a,b,x', ...lines].join('\n')),
    ]) {
      const batches = await collect(encoder.batches(source, { onBadRow: 'skip' }));
      const [y, whole] = [denseOf(batches, 'y'), labelsOf(batches, 'exact')];
      assert.equal(
        denseOf(batches, 'row').map((row, at) => [row, y[at] + 0, whole[at]]),
        expected,
      );
    }
    await encoder.close();
  }),
);

testEveryVariant('the elementary functions agree with Math to 13 digits or more', async (options) => {
  const random = seededRandom(1);
  const between = (low, high) => () => low + random() * (high - low);
  const wide = () => 2 ** between(-1070, 1020)();
  for (const [text, rule, nextX, nextY = () => 0, error = 1e-15] of [
    ['log(x)', Math.log, wide],
    ['log(x)', Math.log, between(0.9, 1.1)],
    ['exp(x)', Math.exp, between(-700, 700)],
    ['sqrt(x)', Math.sqrt, wide],
    ['sin(x) + 2', (x) => Math.sin(x) + 2, between(-4e9, 4e9)],
    ['cos(x) + 2', (x) => Math.cos(x) + 2, between(-7, 7)],
    ['sin(x)', Math.sin, between(-1e-3, 1e-3)],
    ['pow(x, z)', Math.pow, between(0, 50), between(-9, 9), 5e-14],
    ['x ** z', Math.pow, between(-3, 3), () => Math.round(between(-70, 70)()), 5e-14],
  ]) {
    const cases = range(2000).map(() => ({ x: nextX(), z: nextY() }));
    const errors = await numbersOf(
      `abs((${text}) / expected - 1)`,
      cases.map((own) => ({ ...own, expected: rule(own.x, own.z) })),
      options,
    );
    assert.ok(Math.max(...errors) <= error && !errors.includes(null), `${text} is off by ${Math.max(...errors)}`);
  }
});

testEveryVariant('integers stay exact', async (options) => {
  const rows = [{ a: 9007199254740993n, t: '1700000000999999999' }];
  for (const [text, expected] of [
    ['a + 2', 9007199254740995n],
    ['a * 1000 / 1000', 9007199254740993n],
    ['floor(t / 1000000000)', 1700000000n],
    ['pow(3, 39)', 3n ** 39n],
    ['(-2) ** 63', -(2n ** 63n)],
    ['-9223372036854775808 + 1', 1n - 2n ** 63n],
    ['a == 9007199254740992.0', 0n],
    ['a > 9007199254740992.0', 1n],
  ])
    assert.equal(await integersOf(text, rows, options), [expected], text);
});

testEveryVariant('a fault names its file, line, column, expression and cure', async (options) => {
  const file = scratchFile('rows.csv', 'a,b,c,d\n1,1,1,1\n9223372036854775807,0,abc,18446744073709551615\n');
  for (const [text, column, word] of [
    ['a / b', 'b', 'divides by 0'],
    ['a % b', 'b', 'divides by 0'],
    ['b + a + 1', 'b', 'overflows'],
    ['pow(a, 2)', 'a', '1.0'],
    ['exp(a)', 'a', 'overflows'],
    ['a + c', 'c', '"abc" is not a number'],
    ['d % 10', 'd', 'does not fit int64'],
    ['log(b)', 'b', 'max(x, 1)'],
    ['sqrt(b - 1)', 'b', '-1 is outside'],
    ['pow(b - 1, 0.5)', 'b', 'outside'],
    ['sin(a)', 'a', 'outside'],
    ['hour(a)', 'a', 'milliseconds'],
    ['c < b', 'c', 'cannot be ordered'],
  ]) {
    const words = ['expression for "y"', word];
    await assertRefused(() => numbersOf(text, file, options), { code: 'BAD_DATA', file, line: 3, column, words });
  }
  await assertRefused(() => integersOf('b + 0.5', file, options), {
    code: 'BAD_DATA',
    line: 2,
    words: ['1.5', 'floor'],
  });
  assert.equal(await numbersOf('b != 0 ? 4 / b : b == 0 || a / b', file, options), [4, 1]);
});

test.run();
