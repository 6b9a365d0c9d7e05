import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize } from 'node:v8';
import { tableToIPC } from 'apache-arrow';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { criteoTypes, parseRows } from '../support/criteo.ts';
import { sha256Of } from '../support/fitted-parts.ts';
import { runSerrate } from '../support/processes.ts';
import { dataPath, testWithData } from '../support/real-data.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';
import { ARROW_TYPE, JSON_TYPE, killServers, startServer } from './support/training-server.ts';

const BATCH_SIZE = 256;
const REQUEST_ROWS = 500;

test.after.each(killServers);

function checkpointIn(state) {
  const { weights, squares, ...position } = deserialize(readFileSync(join(state, 'checkpoint')));
  return { weights: sha256Of(weights), squares: sha256Of(squares), ...position };
}

/** The chance that a click is scored above a row with none, a tie counting half. */
function areaUnderCurve(scores, rows) {
  const [others, clicks] = ['0', '1'].map((label) => scores.filter((_, at) => rows[at].label === label));
  let wins = 0;
  for (const click of clicks) for (const other of others) wins += (Math.sign(click - other) + 1) / 2;
  return wins / (clicks.length * others.length);
}

testWithData("trained on Criteo's first 8,000 rows, it reaches an AUC of 0.72 on the other 2,000", async () => {
  const lines = readFileSync(dataPath('criteo/train.tsv'), 'utf8').trimEnd().split('\n');
  assert.is(lines.length, 10_000);
  const training = scratchFile('train.tsv', lines.slice(0, 8000).join('\n'));
  const server = await startServer([training, '--state', scratchFolder()]);
  assert.is(await server.nextLine(), 'Trained on 16000 rows.');

  const heldOut = parseRows(lines.slice(8000).join('\n'));
  const { label: _, ...featureTypes } = criteoTypes;
  const scores = [];
  for (let first = 0; first < heldOut.length; first += REQUEST_ROWS) {
    const rows = heldOut.slice(first, first + REQUEST_ROWS).map(({ label: _, ...features }) => features);
    const answer = await server.predict(ARROW_TYPE, tableToIPC(tableOf(featureTypes, rows)));
    assert.equal(await server.predict(JSON_TYPE, JSON.stringify(rows)), answer);
    scores.push(...answer.predictions);
  }
  const area = areaUnderCurve(scores, heldOut);
  assert.ok(area >= 0.72, `the AUC is ${area}`);
  assert.is(await server.stop(), 0);
});

test('a run that is killed, resumed, terminated and resumed ends with the same weights', async () => {
  const rows = 10 * BATCH_SIZE - 60;
  const data = scratchPath('train.tsv');
  runSerrate(['sample', '--rows', rows, '--out', data]);
  const argsFor = (state) => [data, '--state', state, '--epochs', 3, '--checkpoint-every', 3];
  const finish = async (server) => {
    assert.is(await server.nextLine(), `Trained on ${3 * rows} rows.`);
    assert.is(await server.stop(), 0);
  };
  const [whole, state] = [scratchFolder(), scratchFolder()];
  await finish(await startServer(argsFor(whole)));

  // An epoch's checkpoints follow its batches 3, 6, 9 and 10, so the sixth follows batch 6 of the second.
  const killed = await startServer(argsFor(state), { held: 6 });
  assert.is(await killed.nextLine(), 'Held.');
  assert.equal(await killed.get('/status'), { status: 200, training: true, epoch: 1, rows: rows + 6 * BATCH_SIZE });
  assert.is(await killed.stop('SIGKILL'), 'SIGKILL');
  assert.ok(existsSync(join(state, 'checkpoint.tmp')), 'it died while it was writing a checkpoint');
  assert.is.not(checkpointIn(state).weights, checkpointIn(whole).weights);

  const terminated = await startServer(argsFor(state), { held: 1 });
  assert.is(terminated.resumedRows, rows + 3 * BATCH_SIZE);
  assert.is(await terminated.nextLine(), 'Held.');
  assert.is(await terminated.stop(), 0);

  const last = await startServer(argsFor(state));
  assert.is(last.resumedRows, rows + 6 * BATCH_SIZE);
  await finish(last);
  assert.equal(checkpointIn(state), checkpointIn(whole));
});

test.run();
