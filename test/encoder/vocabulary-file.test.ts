import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createEncoder, fit, fitShard, loadEncoder, merge, SerrateError } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readEntries } from '../../dist/jobs/store/vocabulary-file.js';
import { localStorage } from '../../dist/storage/local.js';
import { columnOf } from '../support/arrow-tables.ts';
import { assertRefused, errorOf } from '../support/refusals.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { sparseSpec } from '../support/single-feature.ts';

const CPU = { device: 'cpu' };
const KEYS = ['a', 'b', 'b', 'a key that is longer than a word'];

async function saved(encoder) {
  const folder = scratchPath('encoder');
  await (await encoder).save(folder);
  return folder;
}

async function part() {
  const folder = scratchPath('part');
  await fitShard(sparseSpec(), scratchFile('x.csv', `x\n${KEYS.join('\n')}\n`), {
    out: folder,
    shard: { index: 0, count: 1 },
  });
  return folder;
}

const fitted = () => saved(fit(sparseSpec(), columnOf('utf8', KEYS), CPU));
const listed = () => saved(createEncoder(sparseSpec({ ids: { method: 'vocabulary', values: ['a', 'b'] } }), CPU));
const CASES = [
  ['a fitted vocabulary', 'vocabulary-0.arrow', fitted, loadEncoder],
  ['a vocabulary with no counts', 'vocabulary-0.arrow', listed, loadEncoder],
  ["a part's counts", 'counts-0.arrow', part, merge],
];

for (const [what, name, make, open] of CASES) {
  test(`the file of ${what} is streamed once`, async () => {
    const folder = await make();
    const { find } = localStorage;
    let streams = 0;
    localStorage.find = async (path) => {
      const file = await find(path);
      if (!path.endsWith(name)) return file;
      const stream = (...range) => {
        streams++;
        return file.stream(...range);
      };
      return { ...file, stream, readInto: undefined };
    };
    const encoder = await open(folder, CPU).finally(() => Object.assign(localStorage, { find }));
    assert.equal([streams, encoder.decode('x', [2, 3]).sort()], [1, ['a', 'b']]);
  });

  test(`damage anywhere in ${what} is reported as a wrong checksum`, async () => {
    const folder = await make();
    const original = readFileSync(join(folder, name));
    const damaged = [...original.keys()].flatMap((at) => [
      original.with(at, original[at] ^ (at % 4 === 3 ? 0x7f : 1 << (at % 7))),
      ...(at % 8 === 0 ? [original.subarray(0, at)] : []),
    ]);
    for (const bytes of [...damaged, Buffer.concat([original, original])]) {
      writeFileSync(join(folder, name), bytes);
      await assertRefused(() => open(folder, CPU), { code: 'INCOMPATIBLE', words: [name, 'checksum'] });
    }
  });
}

test('a read that fails, and an abort, are not taken for damage', async () => {
  const bytes = readFileSync(join(await fitted(), 'vocabulary-0.arrow'));
  const sha256 = createHash('sha256').update(bytes).digest('hex');
  const failure = new SerrateError('IO', 'the disk is gone.');
  let closed = 0;
  const failingAt = (end) => ({
    path: 'keys.arrow',
    async *stream() {
      try {
        yield bytes.subarray(0, end);
        throw failure;
      } finally {
        closed++;
      }
    },
  });
  for (const end of [100, bytes.length - 1])
    assert.is(await errorOf(() => readEntries(failingAt(end), sha256, async () => {})), failure);
  const reason = new Error('stopped');
  assert.is(await errorOf(() => readEntries(failingAt(-1), sha256, () => Promise.reject(reason))), reason);
  assert.is(closed, 3);
});

test.run();
