import { join } from 'node:path';
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import { tableOf } from '../support/arrow-tables.ts';
import { collect } from '../support/batch-columns.ts';
import { atBlockSizes } from '../support/environment.ts';
import { gzipMembers } from '../support/gzip-members.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';
import { denseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const SPEC = {
  labels: ['click'],
  features: [
    { name: 'price', kind: 'dense', normalize: { method: 'log', offset: 3 } },
    { name: 'city', kind: 'sparse' },
  ],
};
const TRAINING = tableOf({ click: 'int32', price: 'int32', city: 'utf8' }, [{ click: 1, price: 2, city: 'Oslo' }]);
const HEADER = 'click;price;city\n';
const GOOD = '1;2;Oslo\n';
const BAD_PRICE = '1;free;Oslo\n';

const onLine3 = (line) => HEADER + GOOD + line + GOOD;
const bytes = (text) => Buffer.from(text, 'latin1');

async function read(source, options) {
  const encoder = await fit(SPEC, TRAINING, { ...options, threads: 3 });
  return collect(encoder.batches(source));
}

/** Faults in the file's structure, which `fit` must find too. */
const MALFORMED = [
  ['too few cells', onLine3('1;2\n'), { line: 3, words: ['shortRows'] }],
  ['too few cells on an unended last line', `${HEADER}${GOOD}1;2`, { line: 3, words: ['shortRows'] }],
  ['too many cells', onLine3('1;2;Oslo;Norway\n'), { line: 3, words: [/delimiter|quote|columns/i] }],
  ['a long row that makes up for a short one', onLine3('1;2\n1;2;3;4\n'), { line: 3, words: ['shortRows'] }],
  ['an unclosed quote', onLine3('1;2;"Oslo\n'), { line: 3, words: [/quote/i] }],
  ['text after a closing quote', onLine3('1;2;"Os"l"o"\n'), { line: 3, words: [/quote/i] }],
  ['latin1 bytes', bytes(onLine3('1;2;Köln\n')), { line: 3, words: ['UTF-8', 'encoding'] }],
  ['an overlong UTF-8 form', bytes(onLine3('1;2;\xc0\xaf\n')), { line: 3, words: ['encoding'] }],
  ['a surrogate in UTF-8', bytes(onLine3('1;2;\xed\xa0\x80\n')), { line: 3, words: ['encoding'] }],
  ['a character cut short by the end', bytes(`${HEADER}${GOOD}1;2;\xe6\x97`), { line: 3, words: ['encoding'] }],
  ['a missing column', `click;price;citty\n${GOOD}`, { line: 1, column: 'city', words: ['citty'] }],
  ['two columns of a used name', 'click;city;price;city\n1;a;2;b\n', { line: 1, column: 'city' }],
  ['no header and no named columns', GOOD + GOOD, { words: ['columns'] }],
];

for (const [name, content, expected] of MALFORMED) {
  testEveryVariant(`text with ${name} is refused`, (options) =>
    atBlockSizes([1, 13], async () => {
      const file = scratchFile('clicks.csv', content);
      await assertRefused(() => read(file, options), { code: 'BAD_DATA', file, ...expected });
      await assertRefused(() => fit(SPEC, file, options), { code: 'BAD_DATA', file, ...expected });
    }),
  );
}

const BAD_VALUES = [
  ['a comma that could be either mark', '1;1,234;Oslo\n', { column: 'price', words: ['1,234', 'decimal'] }],
  ['a word for a number', BAD_PRICE, { column: 'price', words: ['free'] }],
  ['a logarithm that is not finite', '1;-3;Oslo\n', { column: 'price', words: ['-3', 'clip'] }],
  ['an empty label', ';2;Oslo\n', { column: 'click' }],
];

for (const [name, line, expected] of BAD_VALUES) {
  testEveryVariant(`${name} is refused with its line and column`, (options) =>
    atBlockSizes([1, 13], () => {
      const file = scratchFile('clicks.csv', onLine3(line));
      return assertRefused(() => read(file, options), { code: 'BAD_DATA', file, line: 3, ...expected });
    }),
  );
}

/** Each is a name, the file's content and the line that must be reported. */
const LINES = [
  ['after quoted line ends', `${HEADER}1;2;"a\nb\nc"\n1;2;"d\r\ne"\n${BAD_PRICE}`, 7],
  ['after blank lines', `${HEADER}\n\n${GOOD}\n${BAD_PRICE}`, 6],
  ['after a title and a sep= line', `sep=;\nClicks\n\n${HEADER}${BAD_PRICE}`, 5],
  ['with CRLF', onLine3(BAD_PRICE).replaceAll('\n', '\r\n'), 3],
  ['with CR', onLine3(BAD_PRICE).replaceAll('\n', '\r'), 3],
  ['in UTF-16', Buffer.from(`\uFEFF${onLine3(BAD_PRICE)}`, 'utf16le'), 3],
  ['in gzip', gzipMembers(HEADER + GOOD.repeat(50) + BAD_PRICE, [100]), 52],
  ['when a later row is bad in an earlier column', `${HEADER}${GOOD}${BAD_PRICE};2;Oslo\n`, 3],
  ['when a later row is bad in a later column', `${HEADER}${GOOD};2;Oslo\n${BAD_PRICE}`, 3],
  ['when a bad value comes before a short row', `${HEADER}${GOOD}${BAD_PRICE}1;2\n`, 3],
  ['when a short row comes before a bad value', `${HEADER}${GOOD}1;2\n${BAD_PRICE}`, 3],
  ['when a bad logarithm comes before a bad number', `${HEADER}${GOOD}1;-3;Oslo\n${BAD_PRICE}`, 3],
  ['when a bad value comes before bad bytes', bytes(`${HEADER}${GOOD}${BAD_PRICE}1;2;Köln\n`), 3],
  ['when a bad value comes before an unclosed quote', `${HEADER}${GOOD}${BAD_PRICE}1;2;"Oslo\n`, 3],
];

for (const [name, content, line] of LINES) {
  testEveryVariant(`the first bad line is reported ${name}`, (options) =>
    atBlockSizes([1, 13], () => {
      const file = scratchFile('clicks.csv', content);
      return assertRefused(() => read(file, options), { code: 'BAD_DATA', file, line });
    }),
  );
}

testEveryVariant('the first bad line is reported deep in a file where all later rows are bad', (options) => {
  const twoLines = '1;2;"a\nb"\n';
  const file = scratchFile('deep.csv', HEADER + twoLines.repeat(100_000) + '1;2\n'.repeat(200_000));
  const expected = { code: 'BAD_DATA', file, line: 200_002 };
  return atBlockSizes([4099], async () => {
    await assertRefused(() => read(file, options), expected);
    await assertRefused(() => fit(SPEC, file, { ...options, threads: 3 }), expected);
  });
});

for (const [form, pack] of [
  ['plain', String],
  ['gzip', gzipMembers],
]) {
  testEveryVariant(`of several bad ${form} files the first is reported, with its own line`, async (options) => {
    const folder = scratchFolder({
      day_0: pack(HEADER + GOOD.repeat(10)),
      day_1: pack(`${HEADER}${GOOD.repeat(100_000)}1;2\n`),
      day_2: pack(`${HEADER}1;2\n`),
    });
    const expected = { code: 'BAD_DATA', file: join(folder, 'day_1'), line: 100_002 };
    await assertRefused(() => read(folder, options), expected);
    await assertRefused(() => fit(SPEC, folder, { ...options, threads: 3 }), expected);
  });
}

const MAGIC_NUMBERS = {
  bzip2: '425a6839314159265359',
  xz: 'fd377a585a000004',
  zip: '504b03041400',
};

for (const [name, magic] of Object.entries(MAGIC_NUMBERS)) {
  test(`${name} is refused by its content`, () => {
    const file = scratchFile('clicks.csv', Buffer.concat([Buffer.from(magic, 'hex'), Buffer.alloc(64, 0x9c)]));
    const words = [new RegExp(`\\b(${name})\\b`, 'i'), 'gzip'];
    return assertRefused(() => read(file), { code: ['BAD_DATA', 'IO'], file, words });
  });
}

for (const [name, row] of [
  ['a line', `2,${'a'.repeat(17 * 2 ** 20)}\n`],
  ['a quote that stays open', `2,"${'a\n'.repeat(9 * 2 ** 20)}`],
]) {
  test(`${name} for over 16 MiB is refused`, async () => {
    const encoder = await createEncoder(denseSpec());
    const file = scratchFile('long.csv', `x,note\n1,a\n${row}3,b\n`);
    const expected = { code: ['BAD_DATA', 'LIMIT'], file, line: 3, words: ['16 MiB'] };
    await assertRefused(() => collect(encoder.batches(file)), expected);
  });
}

test.run();
