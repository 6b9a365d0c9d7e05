// Histories of MovieLens against pandas', and histories on S3.
import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { build, csvOf } from '../support/histories.ts';
import { dataPath, testWithData } from '../support/real-data.ts';
import { scratchPath } from '../support/scratch.ts';
import { runPython } from './support/python.ts';
import { newBucket } from './support/s3-buckets.ts';

const PANDAS = `
import pandas as pd
ratings = pd.read_csv(args["ratings"]).sort_values(["userId", "timestamp"], kind="stable")
ratings["later"] = ratings.groupby("userId").cumcount(ascending=False)

def compare(split, expected, keys):
    ours = pd.read_parquet(f"{args['out']}/{split}").sort_values(keys, kind="stable")
    expected = expected.sort_values(keys, kind="stable")
    differing = [
        name for name in expected.columns
        if [list(map(float, cell)) if name.endswith("_history") else float(cell) for cell in ours[name]] != list(expected[name])
    ]
    return {"rows": len(ours), "differing": differing}

def lists(groups):
    return groups[["movieId", "rating"]].agg(list).add_suffix("_history").reset_index()
`;

async function comparedWithPandas(options, source) {
  const [ratings, out] = [dataPath('movielens/ratings.csv'), scratchPath('out')];
  await build(ratings, { by: 'userId', orderBy: 'timestamp', out, ...options });
  return runPython(PANDAS + source, { ratings, out });
}

const agreeing = (...counts) => counts.map((rows) => ({ rows, differing: [] }));

testWithData("each user's last ratings, with two held out, are pandas'", async () => {
  const source = `
report([
    compare(split, lists(ratings[ratings.later >= hidden].groupby("userId").tail(200).groupby("userId")), ["userId"])
    for hidden, split in enumerate(["test", "validate", "train"])
])`;
  assert.equal(await comparedWithPandas({ maxLength: 200, holdOut: 2 }, source), agreeing(610, 610, 610));
});

testWithData("windows are pandas'", async () => {
  const source = `
windows = lists(ratings.groupby(["userId", ratings.later // 50])).drop(columns="later")
report([compare("", windows, ["userId"])])`;
  const [{ rows, differing }] = await comparedWithPandas({ maxLength: 50, stride: 50 }, source);
  assert.equal(differing, []);
  assert.ok(rows > 100_836 / 50);
});

testWithData("each rating's row has the movies that pandas finds strictly before it", async () => {
  const source = `
earlier = ratings.groupby("userId").timestamp.rank(method="min").astype(int) - 1
movies = ratings.groupby("userId").movieId.agg(list).to_dict()
ratings["movieId_history"] = [movies[user][max(0, end - 10):end] for user, end in zip(ratings.userId, earlier)]
splits = {"train": ratings[ratings.later > 0], "test": ratings[ratings.later == 0]}
report([compare(split, rows.drop(columns="later"), ["userId"]) for split, rows in splits.items()])`;
  const options = { per: 'event', sequences: ['movieId'], maxLength: 10, holdOut: 1 };
  assert.equal(await comparedWithPandas(options, source), agreeing(100_836 - 610, 610));
});

test('histories read from S3 and written there have the bytes of local ones, and replace earlier ones', async () => {
  const events = csvOf('user,time,item', 'ann,3,c', 'bob,1,x', 'ann,1,a', 'ann,2,b');
  const bucket = await newBucket({ 'events.csv': readFileSync(events) });
  const [train, held] = (await build(events, { holdOut: 1 })).files.map(({ path }) => readFileSync(path));
  await build(bucket.url('events.csv'), { out: bucket.url('out'), holdOut: 2 });
  await build(bucket.url('events.csv'), { out: bucket.url('out'), holdOut: 1, overwrite: true });
  assert.equal(await bucket.contents('out/'), { 'test/part-00000.parquet': held, 'train/part-00000.parquet': train });
});

test.run();
