// Trains a ranking model on the ratings before 2017, scores it on the later ones, and ranks some movies for a user.
//
//   node examples/ranking.mjs ml-latest-small
import { join } from 'node:path';
import { fit } from 'serrate';
import { Model } from './training-server/model.mjs';
import { movieLensSpec } from './training-server/movielens.mjs';

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error("Give the folder that holds MovieLens's ratings.csv and movies.csv.");
const ratings = join(folder, 'ratings.csv');
const [before, after] = ["timestamp < '2017-01-01'", "timestamp >= '2017-01-01'"];

// The statistics must not see the later ratings either.
const encoder = await fit(movieLensSpec(join(folder, 'movies.csv')), ratings, { where: before });
const model = new Model(encoder);
const training = encoder.batches(ratings, { where: before, mode: 'train', batchSize: 256, seed: 1 });
for await (const batch of training) {
  model.train(batch);
  batch.release();
}
console.log(`trained on: ${training.stats.rows}`);

/** @type {{ chance: number, isLiked: boolean }[]} */
const scored = [];
for await (const batch of encoder.batches(ratings, { where: after })) {
  for (const [row, chance] of model.predict(batch).entries())
    scored.push({ chance, isLiked: batch.labels.liked[row] > 0 });
  batch.release();
}
// The AUC is the share of pairs of a liked and another movie that are in the right order.
let [others, rightPairs] = [0, 0];
for (const { isLiked } of scored.sort((a, b) => a.chance - b.chance)) {
  if (isLiked) rightPairs += others;
  else others++;
}
console.log(`scored on: ${scored.length}\nAUC: ${(rightPairs / others / (scored.length - others)).toFixed(3)}`);

const candidates = [1, 318, 1499].map((movieId) => ({ movieId }));
const chances = model.predict(encoder.encodeSync(candidates, { shared: { userId: 1, timestamp: new Date() } }));
for (const [at, { movieId }] of candidates.entries()) console.log(`movie ${movieId}: ${chances[at].toFixed(3)}`);
