// Joins, expressions, filters and statistics on real logs, with pandas as the oracle.
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect, denseOf, idsOf, labelsOf } from '../support/batch-columns.ts';
import { runProgram } from '../support/processes.ts';
import { dataPath, testEveryVariantWithData } from '../support/real-data.ts';
import { contentsOf, scratchFolder } from '../support/scratch.ts';

const PARTS = ['year', 'month', 'day', 'hour', 'weekday'];
const PRELUDE = `
import json, sys
import numpy as np, pandas as pd
def add_time(rows, column, zone):
    local = pd.to_datetime(rows[column], unit="s", utc=True).dt.tz_convert(zone)
    assert local.map(lambda time: time.utcoffset()).nunique() > 1, "the clocks change"
    for part in ${JSON.stringify(PARTS)}: rows[part] = getattr(local.dt, part)
def add_rate(rows, fitted, name, keys, label, smoothing):
    mean = fitted[label].mean()
    sums = rows[keys].merge(fitted.groupby(keys)[label].agg(["sum", "count"]).reset_index(), how="left").fillna(0)
    rows[name] = ((sums["sum"] + smoothing * mean) / (sums["count"] + smoothing)).to_numpy()
    return sums["count"].to_numpy()
`;

/** The columns of the script's `result`. */
function fromPandas(script, ...args) {
  const out = scratchFolder();
  const ending = '\njson.dump(result.to_dict("list"), open(sys.argv[1] + "/result", "w"))';
  const { status, stderr } = runProgram([process.env.SERRATE_PYTHON, '-c', PRELUDE + script + ending, out, ...args]);
  assert.is(status, 0, stderr);
  return JSON.parse(contentsOf(out).result);
}

function assertAgrees(batches, { dense }, expected) {
  assert.equal(Object.keys(expected).sort(), dense.keys.toSorted());
  for (const [name, values] of Object.entries(expected)) {
    const own = denseOf(batches, name);
    assert.is(own.length, values.length, name);
    const row = own.findIndex((value, at) => !(Math.abs(value - values[at]) <= 2e-7 * Math.abs(values[at])));
    assert.is(row, -1, `${name} is ${own[row]} in row ${row}, and ${values[row]} by pandas`);
  }
}

const timeParts = (column, zone) => Object.fromEntries(PARTS.map((part) => [part, `${part}(${column}, '${zone}')`]));
const dense = (...names) => names.map((name) => ({ name, kind: 'dense' }));
const rate = (name, label, more) => ({
  name,
  kind: 'dense',
  statistic: { method: 'target', label, smoothing: 10 },
  ...more,
});

testEveryVariantWithData('MovieLens, joined and split by time, gives what pandas does', async (options) => {
  const [ratings, movies] = ['ratings', 'movies'].map((name) => dataPath(`movielens/${name}.csv`));
  const { genres, liked, ...expected } = fromPandas(
    `
rows = pd.read_csv(sys.argv[2]).merge(pd.read_csv(sys.argv[3]), on="movieId", how="left")
add_time(rows, "timestamp", "Europe/Berlin")
rows["liked"] = (rows.rating >= 4).astype(int)
rows["genres"] = rows.genres.str.split("|")
rows["genre_count"] = rows.genres.str.len()
rows["is_drama"] = rows.genres.map(lambda own: int("Drama" in own))
rows["days"] = np.log((rows.timestamp - pd.Timestamp("1996-01-01", tz="UTC").timestamp()) / 86400)
is_early = rows.timestamp < pd.Timestamp("2015-06-01", tz="UTC").timestamp()
fitted, result = rows[is_early], rows[~is_early].copy()
result["seen"] = add_rate(result, fitted, "movie_rate", ["movieId"], "liked", 10)
known = set(fitted.genres.explode())
result["genres"] = [[genre if genre in known else None for genre in own] for own in result.genres]
add_rate(result, fitted, "habit", ["userId", "weekday"], "liked", 10)
result = result.drop(columns=["userId", "movieId", "rating", "timestamp", "title"])`,
    ratings,
    movies,
  );
  const spec = {
    joins: [{ source: movies, on: 'movieId' }],
    derive: {
      ...timeParts('timestamp', 'Europe/Berlin'),
      liked: 'rating >= 4',
      genres: "split(genres, '|')",
      genre_count: 'length(genres)',
      is_drama: "contains(genres, 'Drama')",
      days: "log((timestamp - time('1996-01-01')) / 86400)",
    },
    labels: ['liked'],
    features: [
      { name: 'genres', kind: 'sparse' },
      ...dense(...PARTS, 'genre_count', 'is_drama', 'days'),
      rate('movie_rate', 'liked', { column: 'movieId' }),
      rate('habit', 'liked', { columns: ['userId', 'weekday'] }),
      { name: 'seen', kind: 'dense', column: 'movieId', statistic: { method: 'count' } },
    ],
  };
  const encoder = await fit(spec, ratings, { ...options, where: "timestamp < '2015-06-01'" });
  const batches = await collect(encoder.batches(ratings, { where: "timestamp >= '2015-06-01'" }));
  assertAgrees(batches, batches[0], expected);
  assert.equal(labelsOf(batches, 'liked'), liked);
  assert.equal(encoder.decode('genres', idsOf(batches, 'genres').flat()), genres.flat());
});

// The log spans nine days with no change of clocks, so it is moved over the one in New York on 5 November 2017.
testEveryVariantWithData(
  "Taobao's behaviour, filtered and across a change of clocks, gives what pandas does",
  async (options) => {
    const path = dataPath('taobao/behaviour.csv');
    const expected = fromPandas(
      `
rows = pd.read_csv(sys.argv[2], names=["user", "item", "category", "action", "time"])
rows["time"] -= 23 * 86400
add_time(rows, "time", "America/New_York")
rows["acted"] = (rows.action != "pv").astype(int)
rows["phase"] = np.sin(rows.time % 86400 * (2 * np.pi / 86400)) + 2
result = rows[(rows.action != "fav") & (rows.hour >= 1)].copy()
add_rate(result, result, "category_rate", ["category"], "acted", 10)
result = result.drop(columns=["user", "item", "category", "action", "time", "acted"])`,
      path,
    );
    const spec = {
      input: { columns: ['user', 'item', 'category', 'action', 'time'] },
      derive: {
        time: 'time - 23 * 86400',
        ...timeParts('time', 'America/New_York'),
        acted: "action != 'pv'",
        phase: `sin(time % 86400 * (2 * ${Math.PI} / 86400)) + 2`,
      },
      labels: ['acted'],
      features: [...dense(...PARTS, 'phase'), rate('category_rate', 'acted', { column: 'category' })],
    };
    const where = "action != 'fav' && hour >= 1";
    const batches = await collect((await fit(spec, path, { ...options, where })).batches(path, { where }));
    assertAgrees(batches, batches[0], expected);
  },
);

test.run();
