// Loader states that a release stored resume where they stopped.
import { readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect, denseOf } from '../support/batch-columns.ts';
import { ascending, numberedSpec, passesOver, range, sum } from '../support/numbered-sources.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';
import { PART_ROWS, PASSES, sourceOf } from './stored/passes.ts';
import { VERSIONS } from './stored/versions.ts';

for (const { name: version, folder } of VERSIONS) {
  const stored = JSON.parse(readFileSync(join(folder, 'states.json'), 'utf8'));

  testEveryVariant(`${version}: as many ranks get exactly the batches that were left`, async (options) => {
    const encoder = await createEncoder(numberedSpec, options);
    for (const { form, pass, left, state } of stored) {
      const ranks = await passesOver(encoder, sourceOf(folder, form), { ...PASSES[pass], resume: state });
      assert.equal(
        ranks.map(({ batches }) => batches),
        left,
        `${form}, ${pass}`,
      );
    }
  });

  test(`${version}: other ranks get every unread row once`, async () => {
    const encoder = await createEncoder(numberedSpec);
    for (const { form, pass, read, state } of stored) {
      const options = { ...PASSES[pass], ranks: 3, batchSize: 2, resume: state };
      const rest = (await passesOver(encoder, sourceOf(folder, form), options)).flatMap(({ ids }) => ids);
      assert.equal(ascending([...read.flat(2), ...rest]), range(sum(PART_ROWS)), `${form}, ${pass}`);
    }
  });
}

test('version 1 keeps the rows of bare delimiters that it counted, through a later state too', async () => {
  const file = scratchFile('rows.csv', `id,guard\n${range(21, 1).join(',1\n')},1\n,\n,\n,\n`);
  utimesSync(file, 1e9, 1e9);
  const encoder = await createEncoder({ features: [numberedSpec.features[0]] });
  const pass = { mode: 'train', batchSize: 4, shard: { index: 1, count: 2 }, index: scratchPath('index.json') };
  await collect(encoder.batches(file, pass));
  let resume = JSON.parse(
    '{"format":"serrate-loader-state","version":1,"seed":0,"epoch":0,"windowRows":131072,"parts":["Cz0F9tjwdsB1"],' +
      '"stages":[{"ranks":2,"batchSize":4,"dropRemainder":false,"steps":1,"rows":0}],"checksum":"r89yXpfSYmhG"}',
  );
  const batches = [];
  for (const _step of [1, 2]) {
    const loader = encoder.batches(file, { ...pass, resume });
    for await (const batch of loader) if (batches.push(denseOf(batch, 'id'))) break;
    resume = loader.state();
  }
  assert.equal(batches.map(String), ['14,16,18,19', '20,17,15']);
});

test.run();
