// Saved states count on these orders. A change that fails here needs a new state version, never a new fixture.
import { createHash } from 'node:crypto';
import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { FORMS, numberedSource, numberedSpec, passesOver } from '../support/numbered-sources.ts';
import { STORED } from '../support/plan-version-1.ts';

const encoder = await createEncoder(numberedSpec, { device: 'cpu' });
const ORDERING = { shuffle: { rows: 6 }, seed: 42, epoch: 3 };
const STATE_2 = { ...STORED.state, version: 2, contents: ['VSJ9CsqMmIFY', 'GCyssk2SX0Gq'], checksum: 'AlZw98BoeBZe' };
const spell = (passes) => passes.map(({ batches }) => batches.join(' '));

function datedText() {
  const folder = numberedSource('text', [9, 14]);
  for (const name of ['part-000', 'part-001']) utimesSync(join(folder, name), 1e9, 1e9);
  return folder;
}

test('each form has its stored order', async () => {
  for (const form of Object.keys(FORMS)) {
    const passes = await passesOver(encoder, numberedSource(form, [9, 14, 3]), { ...ORDERING, ranks: 2, batchSize: 4 });
    assert.equal(spell(passes), STORED.orders[form === 'JSON Lines' ? 'text' : form], form);
  }
});

test('several blocks in the default window have their stored order', async () => {
  for (const form of ['text', 'tables']) {
    const [{ ids }] = await passesOver(encoder, numberedSource(form, [20_000]), { mode: 'train' });
    const digest = createHash('sha256').update(ids.join()).digest('hex').slice(0, 16);
    assert.is(digest, STORED.digests[form], form);
  }
});

test('a state of two stages is written alike, and either version of it resumes alike', async () => {
  const read = (options) => passesOver(encoder, datedText(), { ...ORDERING, ...options });
  const [first] = await read({ ranks: 2, batchSize: 2 });
  const [second] = await read({ ranks: 3, batchSize: 2, resume: first.states[2] });
  assert.equal(second.states[1], STATE_2);
  for (const resume of [STORED.state, STATE_2]) {
    assert.equal(spell(await read({ ranks: 3, batchSize: 2, resume })), STORED.sameRanks);
    assert.equal(spell(await read({ batchSize: 5, resume })), STORED.oneRank);
  }
});

test.run();
