// What the examples print about real data, against what the files say.
import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runProgram } from '../support/processes.ts';
import { csvRecords } from '../support/read-back.ts';
import { dataPath, testWithData } from '../support/real-data.ts';

/** Its lines of `name: value`. */
function printedBy(example, data) {
  const { status, stdout, stderr } = runProgram([process.execPath, `examples/${example}.mjs`, dataPath(data)]);
  assert.is(status, 0, stderr);
  const lines = stdout.trim().split('\n');
  return Object.fromEntries(lines.map((line) => line.split(': ')));
}

const textOf = (data) => readFileSync(dataPath(data), 'utf8').replaceAll('\r\n', '\n');
const distinct = (values) => new Set(values).size;
const asText = (facts) => Object.fromEntries(Object.entries(facts).map(([name, value]) => [name, String(value)]));

testWithData("tdm expands each click over every level, and retrieves each user's last item", () => {
  const clicks = csvRecords(textOf('taobao/behaviour.csv'));
  const items = distinct(clicks.map(([, item]) => item));
  const depth = Math.ceil(Math.log2(items));
  const { nodes, ...printed } = printedBy('tdm', 'taobao/behaviour.csv');
  assert.ok(nodes >= 2 * items - 1 && nodes < items + 2 ** depth, `${nodes} nodes over ${items} items`);
  const answers = Object.fromEntries(clicks.map(([user, item]) => [`best for ${user}`, item]));
  const positives = clicks.length * depth;
  assert.equal(printed, asText({ clicks: clicks.length, positives, negatives: 6 * positives, ...answers }));
});

testWithData('two-tower gives every rating, and negatives with their own genres and popularity', () => {
  const ratings = csvRecords(textOf('movielens/ratings.csv')).slice(1);
  const counts = new Map();
  for (const [, movie] of ratings) counts.set(movie, (counts.get(movie) ?? 0) + 1);
  const { 'first negative': movie, 'its probability': probability, ...printed } = printedBy('two-tower', 'movielens');
  const wholeWeight = [...counts.values()].reduce((sum, count) => sum + count ** 0.75, 0);
  assert.ok(Math.abs((probability * wholeWeight) / counts.get(movie) ** 0.75 - 1) < 1e-6, `${movie}: ${probability}`);
  const batches = Math.ceil(ratings.length / 256);
  const facts = {
    'its genres': csvRecords(textOf('movielens/movies.csv')).find(([id]) => id === movie)[2],
    batches,
    ratings: ratings.length,
    liked: ratings.filter(([, , rating]) => rating >= 4).length,
    negatives: 512 * batches,
  };
  assert.equal(printed, asText(facts));
});

testWithData("next-item trains on every rating but each user's first and last, and tests on the last", () => {
  const ratings = csvRecords(textOf('movielens/ratings.csv')).slice(1);
  const users = distinct(ratings.map(([user]) => user));
  const { 'in the top 10 of 101': hits, ...printed } = printedBy('next-item', 'movielens');
  assert.equal(printed, asText({ users, 'training targets': ratings.length - 2 * users, 'test targets': users }));
  // Chance would give a tenth.
  assert.ok(hits > 0.4 * users && hits < users, hits);
});

testWithData('ranking splits the ratings by time, and puts a classic above a flop', () => {
  const times = csvRecords(textOf('movielens/ratings.csv'))
    .slice(1)
    .map((row) => 1000 * row[3]);
  const early = times.filter((time) => time < Date.parse('2017-01-01')).length;
  const printed = printedBy('ranking', 'movielens');
  assert.equal([printed['trained on'], printed['scored on']], [early, times.length - early].map(String));
  assert.ok(printed.AUC > 0.65, printed.AUC);
  assert.ok(printed['movie 318'] - printed['movie 1499'] > 0.1, JSON.stringify(printed));
});

testWithData("edges gives every edge, and negatives made of its relation's nodes", () => {
  const lines = textOf('graph/fb15k-237-valid.tsv').trim().split('\n');
  const edges = lines.map((line) => line.split('\t'));
  const {
    'first edge': edge,
    'first negative': negative,
    ...printed
  } = printedBy('edges', 'graph/fb15k-237-valid.tsv');
  assert.ok(lines.includes(edge.replaceAll(' ', '\t')), edge);
  const [left, relation, right] = negative.split(' ');
  const related = edges.filter(([, name]) => name === relation);
  assert.ok(related.some(([head]) => head === left) && related.some(([, , tail]) => tail === right), negative);
  const facts = {
    'embedding rows': 2 + distinct(edges.flatMap(([head, , tail]) => [head, tail])),
    relations: distinct(edges.map(([, name]) => name)),
    batches: Math.ceil(edges.length / 1024),
    edges: edges.length,
    negatives: 2 * 10 * edges.length,
  };
  assert.equal(printed, asText(facts));
});

test.run();
