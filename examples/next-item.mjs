// Next-item prediction from the raw ratings: each user's history, with the last movie held out, as training batches.
//
//   node examples/next-item.mjs ml-latest-small
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildHistories, fit } from 'serrate';

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error("Give the folder that holds MovieLens's ratings.csv and movies.csv.");
const STEPS = 50;
const out = await mkdtemp(join(tmpdir(), 'histories-'));

try {
  // A row's last movie is only a target, so windows are one longer than the model's input, and overlap by one.
  const { users } = await buildHistories(join(folder, 'ratings.csv'), {
    by: 'userId',
    orderBy: 'timestamp',
    sequences: ['movieId'],
    maxLength: STEPS + 1,
    stride: STEPS,
    minLength: 2,
    holdOut: 1,
    out,
  });
  const encoder = await fit(
    {
      features: [
        { name: 'history', column: 'movieId_history', kind: 'sparse', sequence: { maxLength: STEPS } },
        { name: 'movieId', kind: 'sparse', ids: { method: 'vocabulary', shareWith: 'history' } },
      ],
      sampler: {
        type: 'sequence',
        items: join(folder, 'movies.csv'),
        id: 'movieId',
        features: ['movieId'],
        history: 'history',
        count: 1,
        evalCount: 100,
      },
    },
    join(out, 'train'),
  );

  /**
   * Gives `use` each target's id, with those of its negatives.
   * @param {'train' | 'test'} split
   * @param {(target: number, negatives: number[]) => void} use
   */
  const forEachTarget = async (split, use) => {
    const [mode, width] =
      split === 'train' ? /** @type {const} */ (['train', 2]) : /** @type {const} */ (['eval', 101]);
    for await (const batch of encoder.batches(join(out, split), { batchSize: 128, mode, seed: 1 })) {
      // A model would read the steps in `batch.sparse`. `items` has each target, followed by its negatives.
      const ids = Array.from(batch.items?.sparse.values ?? [], Number);
      for (let at = 0; at < ids.length; at += width) use(ids[at], ids.slice(at + 1, at + width));
      batch.release();
    }
  };

  // The baseline that a model must beat: a movie's score is how often it came next.
  const scores = new Map();
  const scoreOf = (/** @type {number} */ id) => scores.get(id) ?? 0;
  const totals = { users, 'training targets': 0, 'test targets': 0, 'in the top 10 of 101': 0 };
  await forEachTarget('train', (target) => {
    totals['training targets']++;
    scores.set(target, scoreOf(target) + 1);
  });
  await forEachTarget('test', (target, negatives) => {
    totals['test targets']++;
    if (negatives.filter((id) => scoreOf(id) >= scoreOf(target)).length < 10) totals['in the top 10 of 101']++;
  });
  for (const [name, total] of Object.entries(totals)) console.log(`${name}: ${total}`);
} finally {
  await rm(out, { recursive: true });
}
