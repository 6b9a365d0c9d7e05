// The tests share one server, in order. It trains without end, so each request is answered during training.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize } from 'node:v8';
import { makeData, Null, Table, tableToIPC, Vector } from 'apache-arrow';
import { Message } from 'apache-arrow/fb/message';
import { RecordBatch } from 'apache-arrow/fb/record-batch';
import { ByteBuffer } from 'flatbuffers';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { criteoColumns, criteoTypes, denseNames, readRows } from '../support/criteo.ts';
import { runSerrate } from '../support/processes.ts';
import { scratchFolder, scratchPath } from '../support/scratch.ts';
import { ARROW_TYPE, answerTo, JSON_TYPE, killServers, startServer } from './support/training-server.ts';

const MAX_BYTES = 2 ** 20;

const data = scratchPath('train.tsv');
runSerrate(['sample', '--rows', 1000, '--out', data]);
const rows = readRows(data).slice(0, 50);
const arrow = tableToIPC(tableOf(criteoTypes, rows));
const state = scratchFolder();
let server = await startServer([data, '--state', state, '--epochs', 10 ** 9]);
test.after(killServers);

function nullsOf(length) {
  const columns = criteoColumns.map((name) => [name, new Vector([makeData({ type: new Null(), length })])]);
  return tableToIPC(new Table(Object.fromEntries(columns)));
}

/** The same stream, with its record batch's count of columns damaged. */
function withEndlessColumns(stream) {
  const bytes = Buffer.from(stream);
  const metadata = new ByteBuffer(bytes.subarray(16 + bytes.readInt32LE(4)));
  const firstNode = Message.getRootAsMessage(metadata).header(new RecordBatch()).nodes(0);
  metadata.writeInt32(firstNode.bb_pos - 4, 2 ** 31 - 1);
  return bytes;
}

function assertRefusal(answer, status, words) {
  assert.is(answer.status, status, JSON.stringify(answer));
  assert.match(answer.error, words);
}

test('it answers while the model learns', async () => {
  const first = await server.predict(JSON_TYPE, JSON.stringify(rows));
  assert.is(first.predictions.filter((chance) => chance > 0 && chance < 1).length, rows.length);
  const before = await server.get('/status');
  assert.is(before.training, true);
  while ((await server.get('/status')).rows === before.rows);
  assert.not.equal(await server.predict(JSON_TYPE, JSON.stringify(rows)), first);
  assert.equal(await server.predict(JSON_TYPE, '[]'), { status: 200, predictions: [] });
});

test("bad rows get Serrate's message, with their place", async () => {
  const bad = [rows[0], { ...rows[1], int_3: 'many' }];
  const asText = tableToIPC(tableOf({ ...criteoTypes, int_3: 'utf8' }, bad));
  for (const answer of [
    await server.predict(JSON_TYPE, JSON.stringify(bad)),
    await server.predict(ARROW_TYPE, asText),
  ]) {
    assertRefusal(answer, 400, 'row 1, column int_3: "many" is not a number');
    assert.equal([answer.row, answer.column], [1, 'int_3']);
  }
  assertRefusal(await server.predict(JSON_TYPE, '{"cat_0": 9007199254740993}'), 400, 'Pass ids as text');
  assertRefusal(await server.predict(ARROW_TYPE, tableToIPC(tableOf({ int_0: 'int64' }, rows))), 400, 'column int_1');
  for (const body of ['null', '"train.tsv"', '[[]]'])
    assertRefusal(await server.predict(JSON_TYPE, body), 400, 'plain objects');
});

test('other routes and types, and bodies that cannot be parsed, are refused', async () => {
  assertRefusal(await server.get('/predict'), 404, 'POST /predict');
  assertRefusal(await server.predict('text/csv', 'a,b'), 415, JSON_TYPE);
  for (const body of ['', '[{', Buffer.from('{"cat_0": "\xe9"}', 'latin1')])
    assertRefusal(await server.predict(JSON_TYPE, body), 400, 'cannot read the body');
  for (const body of ['{"cat_0": "a"}', arrow.subarray(0, arrow.length - 100), withEndlessColumns(arrow)])
    assertRefusal(await server.predict(ARROW_TYPE, body), 400, 'cannot read the body');
});

test('a body over the limit is refused before it ends, whether declared or chunked', async () => {
  assert.is((await server.predict(JSON_TYPE, '{}'.padEnd(MAX_BYTES))).status, 200);
  for (const [headers, sent] of [
    [{ 'content-length': MAX_BYTES + 1 }, '{}'],
    [{ 'transfer-encoding': 'chunked' }, '{}'.padEnd(MAX_BYTES + 1)],
  ]) {
    const outgoing = server.openPrediction(JSON_TYPE, headers);
    outgoing.write(sent);
    assertRefusal(await answerTo(outgoing), 413, `over ${MAX_BYTES} bytes`);
    outgoing.destroy();
  }
});

test('a small body with too many rows or values is refused', async () => {
  assert.is((await server.predict(ARROW_TYPE, nullsOf(1000))).predictions.length, 1000);
  assertRefusal(await server.predict(ARROW_TYPE, nullsOf(2 ** 31 - 1)), 413, `${2 ** 31 - 1} rows`);
  assertRefusal(await server.predict(JSON_TYPE, JSON.stringify(Array(1001).fill({}))), 413, '1001 rows');
  const lists = tableToIPC(tableOf({ cat_0: 'list<null>' }, [{ cat_0: [null] }]));
  assertRefusal(await server.predict(ARROW_TYPE, lists), 400, 'cat_0 is nested');
});

/** A request whose head the server has read, and whose body is still to be sent. */
async function begunRequest() {
  const outgoing = server.openPrediction(JSON_TYPE, { expect: '100-continue' });
  outgoing.flushHeaders();
  await once(outgoing, 'continue');
  return outgoing;
}

test('it outlives a client that leaves halfway', async () => {
  const outgoing = await begunRequest();
  await once(outgoing.destroy(), 'error');
  assert.is((await server.predict(ARROW_TYPE, arrow)).predictions.length, rows.length);
});

test('SIGTERM lets a request finish and keeps what was learnt, which JSON and Arrow then get alike', async () => {
  const outgoing = await begunRequest();
  const { rows: learnt } = await server.get('/status');
  const stopped = server.stop();
  while (await server.get('/status').catch(() => false));
  assert.is((await answerTo(outgoing.end('{}'))).predictions.length, 1);
  assert.is(await stopped, 0);
  assert.ok(deserialize(readFileSync(join(state, 'checkpoint'))).rows >= learnt);

  server = await startServer([data, '--state', state, '--epochs', 0]);
  const numbersIn = (row) => denseNames.flatMap((name) => (row[name] === null ? [] : [[name, Number(row[name])]]));
  const typed = rows.map((row) => ({ ...row, ...Object.fromEntries(numbersIn(row)) }));
  const [answer, ...others] = await Promise.all([
    server.predict(ARROW_TYPE, arrow),
    server.predict('application/vnd.apache.arrow.file', tableToIPC(tableOf(criteoTypes, rows, { cuts: [7] }), 'file')),
    server.predict(`${JSON_TYPE}; charset=utf-8`, JSON.stringify(typed)),
  ]);
  assert.is(new Set(answer.predictions).size, rows.length);
  assert.equal(others, [answer, answer]);
  assert.is(await server.stop(), 0);
});

test.run();
