/** @import { IncomingMessage, Server } from 'node:http' */
/** @import { Encoder } from 'serrate' */
/** @import { Trainer } from './trainer.mjs' */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { SerrateError } from 'serrate';
import { Refusal, readRanking, readRows } from './request.mjs';

/** How long the requests under way may hold up a shutdown. */
const GRACE_MS = 10_000;
/** Serrate's other codes are not the client's fault. */
const STATUSES = new Map(Object.entries({ BAD_DATA: 400, BAD_OPTION: 400, LIMIT: 413 }));

/**
 * @param {IncomingMessage} request
 * @param {Encoder} encoder
 * @param {Trainer} trainer
 * @returns {Promise<object>}
 */
async function answer(request, encoder, trainer) {
  const route = `${request.method} ${request.url}`;
  if (route === 'GET /status') return { training: trainer.isTraining, epoch: trainer.epoch, rows: trainer.rows };
  if (route !== 'POST /predict' && route !== 'POST /rank')
    throw new Refusal(404, 'there are only GET /status, POST /predict and POST /rank.');
  const { rows, shared } =
    route === 'POST /rank' ? await readRanking(request) : { rows: await readRows(request), shared: undefined };
  const batch = await encoder.encode(rows, { mode: 'predict', shared });
  const predictions = trainer.model.predict(batch);
  batch.release();
  return { predictions };
}

/**
 * @param {unknown} error
 * @returns {{ status: number, body: object }}
 */
function describeFailure(error) {
  if (error instanceof Refusal) return { status: error.status, body: { error: error.message } };
  if (error instanceof SerrateError) {
    const status = STATUSES.get(error.code);
    if (status) return { status, body: { error: error.message, row: error.row, column: error.column } };
  }
  console.error(error);
  return { status: 500, body: { error: 'the server failed. Its log has the cause.' } };
}

/**
 * Listens on loopback alone, as nothing here checks who is asking.
 * @param {Encoder} encoder
 * @param {Trainer} trainer
 * @param {number} port
 * @returns {Promise<Server>}
 */
export async function startServer(encoder, trainer, port) {
  const server = createServer(async (request, response) => {
    const answering = answer(request, encoder, trainer);
    const { status, body } = await answering.then((body) => ({ status: 200, body }), describeFailure);
    if (!server.listening) response.setHeader('connection', 'close');
    response.writeHead(status, { 'content-type': 'application/json' }).end(`${JSON.stringify(body)}\n`);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return server;
}

/**
 * Takes no more requests, and settles once those under way are answered.
 * @param {Server} server
 */
export async function stopServer(server) {
  setTimeout(() => server.closeAllConnections(), GRACE_MS).unref();
  await once(server.close(), 'close');
}
