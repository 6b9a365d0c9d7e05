// Batches of 256 ratings for a two-tower model, with popular movies as negatives.
//
//   node examples/two-tower.mjs ml-latest-small
import { join } from 'node:path';
import { fit } from 'serrate';

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error("Give the folder that holds MovieLens's ratings.csv and movies.csv.");
const ratings = join(folder, 'ratings.csv');

// The ratings have no genres, so those are joined from the movies.
const encoder = await fit(
  {
    labels: [{ name: 'liked', column: 'rating', atLeast: 4 }],
    features: [
      { name: 'userId', kind: 'sparse' },
      { name: 'movieId', kind: 'sparse' },
      { name: 'genres', kind: 'sparse', separator: '|' },
    ],
    sampler: {
      type: 'negative',
      items: join(folder, 'movies.csv'),
      id: 'movieId',
      features: ['movieId', 'genres'],
      count: 512,
      weight: { countPower: 0.75 },
    },
  },
  ratings,
);

const totals = { batches: 0, ratings: 0, liked: 0, negatives: 0 };
for await (const batch of encoder.batches(ratings, { batchSize: 256, mode: 'train', seed: 1 })) {
  // The user tower takes `batch.sparse`, and the item tower `items.sparse`: the rated movies, then the negatives.
  const { rows, labels, items, itemProbabilities } = batch;
  if (items === undefined || itemProbabilities === undefined) throw new Error('In train mode a sampler gives both.');
  if (totals.batches === 0) {
    const { values, offsets, stride } = items.sparse;
    const keysOf = (/** @type {string} */ name) => {
      const slot = items.sparse.keys.indexOf(name) * stride + rows;
      return encoder.decode(name, values.subarray(offsets[slot], offsets[slot + 1])).join('|');
    };
    console.log(`first negative: ${keysOf('movieId')}\nits genres: ${keysOf('genres')}`);
    console.log(`its probability: ${itemProbabilities[rows]}`);
  }
  totals.batches++;
  totals.ratings += rows;
  totals.negatives += items.rows - rows;
  for (const label of labels.liked) totals.liked += Number(label);
  batch.release();
}
for (const [name, total] of Object.entries(totals)) console.log(`${name}: ${total}`);
