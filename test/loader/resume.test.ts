import { cpSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withBlocks } from '../support/environment.ts';
import {
  ascending,
  badRowNumbers,
  dealings,
  FORMS,
  numberedSource,
  numberedSpec,
  orderings,
  partSizes,
  passesOver,
  passOver,
  range,
  sum,
} from '../support/numbered-sources.ts';
import { checkProperty } from '../support/properties.ts';
import { assertRefused } from '../support/refusals.ts';
import { blockSizes } from '../support/scenarios.ts';
import { scratchFolder } from '../support/scratch.ts';

const encoder = await createEncoder(numberedSpec, { device: 'cpu', threads: 2 });
const SKIP_AND_KEEP = { onBadRow: 'skip', keep: ['note'] };

for (const form of Object.keys(FORMS)) {
  const runs = form === 'text' ? 20 : 4;

  test(`${form}: any rank's state at any step gives exactly the remaining batches`, () =>
    checkProperty(
      runs,
      fc.tuple(partSizes, badRowNumbers, dealings, orderings, blockSizes),
      ([sizes, bad, dealing, ordering, blocks]) =>
        withBlocks(blocks, async () => {
          const source = numberedSource(form, sizes, bad);
          const options = { ...dealing, ...ordering, ...SKIP_AND_KEEP };
          const whole = await passesOver(encoder, source, options);
          for (const [step, resume] of whole[0].states.entries()) {
            for (const { states } of whole) assert.equal(states[step], resume);
            const rest = await passesOver(encoder, source, { ...options, resume });
            for (const [rank, { batches, states }] of rest.entries()) {
              assert.equal(batches, whole[rank].batches.slice(step), `rank ${rank} from step ${step}`);
              assert.equal(states, whole[rank].states.slice(step));
            }
          }
        }),
    ));

  test(`${form}: resuming up to three times with other ranks and batch sizes reads every row once`, () => {
    const stops = fc.array(fc.tuple(dealings, fc.nat(4)), { minLength: 1, maxLength: 3 });
    const cases = fc.tuple(partSizes, badRowNumbers, orderings, stops, dealings, blockSizes);
    return checkProperty(2 * runs, cases, ([sizes, bad, ordering, stops, last, blocks]) =>
      withBlocks(blocks, async () => {
        const source = numberedSource(form, sizes, bad);
        const seen = [];
        const saved = [];
        for (const [dealing, steps] of [...stops, [{ ...last, dropRemainder: false }, Infinity]]) {
          const passes = await passesOver(encoder, source, {
            ...dealing,
            ...ordering,
            ...SKIP_AND_KEEP,
            resume: saved.at(-1),
          });
          for (const { batches } of passes) {
            assert.is(batches.length, passes[0].batches.length, 'steps');
            seen.push(...batches.slice(0, steps).flat());
          }
          saved.push(passes.at(-1).states[Math.min(steps, passes[0].batches.length)]);
        }
        assert.equal(
          ascending(seen),
          range(sum(sizes)).filter((id) => !bad.includes(id)),
        );
      }),
    );
  });

  test(`${form}: rows that were consumed are not encoded again`, async () => {
    const source = numberedSource(form, [30], [11]);
    for (const shuffle of [false, true]) {
      const options = { batchSize: 4, shuffle, shard: { index: 0, count: 1 } };
      const { batches, states } = await passOver(encoder, source, { ...options, onBadRow: 'skip' });
      const step = batches.findIndex(({ length }) => length === 3);
      await assertRefused(() => passOver(encoder, source, { ...options, resume: states[step] }), { code: 'BAD_DATA' });
      for (const onBadRow of ['error', 'skip']) {
        const rest = await passOver(encoder, source, { ...options, onBadRow, resume: states[step + 1] });
        assert.equal([rest.batches, rest.stats.badRows], [batches.slice(step + 1), 0]);
      }
    }
  });
}

test('windows that span blocks resume, again and again', async () => {
  const rows = 3 * 8192 + 100;
  const source = numberedSource('text', [rows]);
  const seen = [];
  const saved = [];
  for (const [ranks, steps] of [
    [2, 3],
    [3, 1],
    [undefined, 2],
    [2, Infinity],
  ]) {
    const options = { ranks, batchSize: 1500, shuffle: { rows: 10_000 } };
    const passes = await passesOver(encoder, source, { ...options, resume: saved.at(-1) });
    seen.push(...passes.map(({ batches }) => batches.slice(0, steps)));
    const resume = passes[0].states[steps];
    if (resume === undefined) break;
    saved.push(resume);
    const rest = await passesOver(encoder, source, { ...options, resume });
    assert.is(rest.map(({ ids }) => ids).join(), passes.flatMap(({ batches }) => batches.slice(steps)).join());
  }
  assert.is(ascending(seen.flat(2)).join(), range(rows).join());
});

const OPTIONS = { batchSize: 2, shuffle: { rows: 4 }, seed: 5, epoch: 1 };

async function interrupted(source = numberedSource('text', [5, 5])) {
  const { batches, states } = await passOver(encoder, source, OPTIONS);
  const resumed = (options, from = source) => passOver(encoder, from, { ...OPTIONS, resume: states[2], ...options });
  return { source, state: states[2], rest: batches.slice(2), resumed };
}

test('the state gives the seed, epoch and window where they are left out', async () => {
  const { rest, resumed } = await interrupted();
  assert.equal((await resumed({ seed: undefined, epoch: undefined, shuffle: true })).batches, rest);
});

test('another seed, epoch or shuffle is refused', async () => {
  const { resumed } = await interrupted();
  for (const change of [{ seed: 6 }, { epoch: 2 }, { shuffle: false }, { shuffle: { rows: 5 } }])
    await assertRefused(() => resumed(change), { code: 'INCOMPATIBLE', words: Object.keys(change) });
});

test('files may move to another folder, if they keep their times', async () => {
  const source = numberedSource('text', [5, 5]);
  for (const name of ['part-000', 'part-001']) utimesSync(join(source, name), 1000, 1000);
  const { rest, resumed } = await interrupted(source);
  const moved = scratchFolder();
  cpSync(source, moved, { recursive: true, preserveTimestamps: true });
  assert.equal((await resumed({}, moved)).batches, rest);
});

test('changed, added and removed files are refused', async () => {
  const { source, resumed } = await interrupted();
  const [file, added] = [join(source, 'part-001'), join(source, 'part-002')];
  writeFileSync(added, readFileSync(file));
  await assertRefused(resumed, { code: 'INCOMPATIBLE', words: ['2 files to 3'] });
  rmSync(added);
  utimesSync(file, 1000, 1000);
  await assertRefused(resumed, { code: 'INCOMPATIBLE', file, words: ['changed'] });
  rmSync(file);
  await assertRefused(resumed, { code: 'INCOMPATIBLE', words: ['2 files to 1'] });
});

test('a file that was rewritten at the same size and time is refused', async () => {
  const source = numberedSource('text', [5, 5]);
  const file = join(source, 'part-001');
  utimesSync(file, 1000, 1000);
  const { resumed } = await interrupted(source);
  writeFileSync(file, readFileSync(file, 'utf8').replace('7', '3'));
  utimesSync(file, 1000, 1000);
  await assertRefused(resumed, { code: 'INCOMPATIBLE', file, words: ['changed'] });
});

test('tables and splits of other sizes are refused', async () => {
  for (const form of ['tables', 'custom']) {
    const { resumed } = await interrupted(numberedSource(form, [5, 5]));
    await assertRefused(() => resumed({}, numberedSource(form, [5, 6])), { code: 'INCOMPATIBLE', words: ['changed'] });
  }
});

test('a state survives a store that reorders its keys', async () => {
  const { state, rest, resumed } = await interrupted();
  const reversed = (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  assert.equal((await resumed({ resume: JSON.parse(JSON.stringify(state, reversed)) })).batches, rest);
});

test('foreign, damaged and newer states are refused', async () => {
  const { state, resumed } = await interrupted();
  for (const resume of [null, 7, {}, JSON.stringify(state)])
    await assertRefused(() => resumed({ resume }), { code: 'BAD_OPTION', words: ['state()'] });
  for (const change of [{ stages: [{ ...state.stages[0], rows: 6 }] }, { stages: 1 }, { parts: null }, { version: 0 }])
    await assertRefused(() => resumed({ resume: { ...state, ...change } }), {
      code: 'INCOMPATIBLE',
      words: ['damaged'],
    });
  await assertRefused(() => resumed({ resume: { ...state, version: 3 } }), {
    code: 'INCOMPATIBLE',
    words: ['Upgrade'],
  });
});

test.run();
