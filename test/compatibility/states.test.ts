// Loader states that a release stored resume where they stopped.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ascending, numberedSpec, passesOver, range, sum } from '../support/numbered-sources.ts';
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

test.run();
