import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Trainer } from '../../examples/training-server/trainer.mjs';
import { dataPath, testWithData } from '../support/real-data.ts';
import { scratchFolder } from '../support/scratch.ts';
import { killServers, startServer } from './support/training-server.ts';

test.after(killServers);

testWithData('a request of ids alone is scored as its rows of the log are', async () => {
  const [ratings, state] = [dataPath('movielens/ratings.csv'), scratchFolder()];
  const server = await startServer([
    ratings,
    '--movies',
    dataPath('movielens/movies.csv'),
    '--state',
    state,
    '--epochs',
    1,
  ]);
  assert.match(await server.nextLine(), 'Trained on 100836 rows');
  const encoder = await loadEncoder(join(state, 'encoder'));
  const trainer = new Trainer(encoder, join(state, 'checkpoint'));
  await trainer.restore();

  const rows = readFileSync(ratings, 'utf8')
    .split('\n')
    .slice(1, 200)
    .map((line) => line.split(',').map(Number));
  const [userId, , , timestamp] = rows[0];
  const movieIds = rows.filter((row) => row[0] === userId && row[3] === timestamp).map((row) => row[1]);
  assert.ok(movieIds.length > 1);
  const expected = [];
  for await (const batch of encoder.batches(ratings, { where: `userId == ${userId} && timestamp == ${timestamp}` }))
    expected.push(...trainer.model.predict(batch));
  assert.equal(await server.rank({ userId, movieIds, timestamp }), { status: 200, predictions: expected });

  assert.is((await server.rank({ userId: 10 ** 9, movieIds: [10 ** 9] })).predictions.length, 1);
  for (const body of [{}, [], { userId }, { userId: [1], movieIds }, { userId, movieIds, timestamp: 'noon' }])
    assert.is((await server.rank(body)).status, 400, JSON.stringify(body));
  assert.is((await server.rank({ userId, movieIds: Array(1001).fill(1) })).status, 413);
  assert.is(await server.stop(), 0);
});

test.run();
