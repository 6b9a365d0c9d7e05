// A file has one decimal mark.
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect, denseOf } from '../support/batch-columns.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const [price, views] = ['price', 'views'].map((name) => ({ name, kind: 'dense' }));

async function viewsIn(text, spec, options) {
  const encoder = await createEncoder(spec, options);
  return denseOf(await collect(encoder.batches(scratchFile('rows.csv', text))), 'views');
}

testEveryVariant('a decimal comma in one column makes the points of the others mark thousands', async (options) => {
  const spec = { features: [price, views] };
  assert.equal(await viewsIn('price;views\n4,5;1.200\n12,25;35\n', spec, options), [1200, 35]);
  assert.equal(await viewsIn('price;views\n4.5;1.250\n12;35\n', spec, options), [1.25, 35]);
});

testEveryVariant('a comma in a column that is not read leaves a doubt, which names decimal', async (options) => {
  const text = 'price;views\n4,5;1.250\n';
  const refusal = { code: 'BAD_DATA', line: 2, column: 'views', words: ['input.decimal'] };
  await assertRefused(() => viewsIn(text, { features: [views] }, options), refusal);
  assert.equal(await viewsIn(text, { input: { decimal: ',' }, features: [views] }, options), [1250]);
  assert.equal(await viewsIn(text, { input: { decimal: '.' }, features: [views] }, options), [1.25]);
});

testEveryVariant('a list of ids apart by commas shows no decimal comma', async (options) => {
  const tags = { name: 'tags', kind: 'sparse', separator: ',', ids: { method: 'identity' } };
  assert.equal(await viewsIn('tags;views\n4,5;1.250\n', { features: [tags, views] }, options), [1.25]);
});

testEveryVariant('two marks in one file are refused, however far apart', async (options) => {
  const spec = { features: [price, views] };
  for (const [first, last] of [
    ['4;1.200', '4,5;3'],
    ['4,5;1.200', '4.5;3'],
  ]) {
    const text = `price;views\n${first}\n${'1;1\n'.repeat(20_000)}${last}\n`;
    const refusal = { code: 'BAD_DATA', line: 20_003, column: 'price', words: ['input.decimal'] };
    await assertRefused(() => viewsIn(text, spec, options), refusal);
  }
});

test('a file that shows no mark is in doubt beside one with decimal commas', async () => {
  const folder = scratchFolder({ 'a.csv': 'price;views\n4,5;1.200\n', 'b.csv': 'price;views\n4;1.200\n' });
  const encoder = await createEncoder({ features: [price, views] });
  const refusal = { code: 'BAD_DATA', file: `${folder}/b.csv`, line: 2, words: ['a.csv', 'input.decimal'] };
  await assertRefused(() => collect(encoder.batches(folder)), refusal);
});

test.run();
