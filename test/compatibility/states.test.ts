// Loader states that a release stored resume where they stopped.
import { readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { collect, denseOf } from '../support/batch-columns.ts';
import { ascending, numberedSource, numberedSpec, passesOver, range, sum } from '../support/numbered-sources.ts';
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

test('version 2 resumes under a where that reads chance and a joined table', async () => {
  const rows = range(30).map((id) => ({ id, tags: id % 3 === 0 ? ['a', 'b'] : ['c'], rank: id % 7, score: id / 4 }));
  const source = tableOf({ id: 'int32', tags: 'list<utf8>', rank: 'int32', score: 'float64' }, rows);
  const derive = { kept: `contains(tags, 'c') && rank < score` };
  const encoder = await createEncoder({ ...numberedSpec, joins: [{ source, on: 'id' }], derive });
  const resume = JSON.parse(
    '{"format":"serrate-loader-state","version":2,"seed":0,"epoch":0,"windowRows":131072,"parts":["F_FV1-237yzC"],' +
      '"contents":[""],"where":"ZClS2GDviLkBcA-MYzzb8Z",' +
      '"stages":[{"ranks":2,"batchSize":3,"dropRemainder":false,"steps":1,"rows":0}],"checksum":"uLkz2QNx2EaB"}',
  );
  const pass = { mode: 'train', ranks: 2, batchSize: 3, where: 'kept || random() < 0.2', resume };
  const ranks = await passesOver(encoder, numberedSource('custom', [8, 10, 12]), pass);
  assert.equal(
    ranks.map(({ batches }) => batches.join(' ')),
    ['16,3,17 11,5', '7,22,24 26,28'],
  );
});

test.run();
