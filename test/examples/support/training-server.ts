import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { json, text } from 'node:stream/consumers';
import * as assert from 'uvu/assert';
import { packageRoot } from '../../support/processes.ts';

const MAIN = 'examples/training-server/main.mjs';
export const JSON_TYPE = 'application/json';
export const ARROW_TYPE = 'application/vnd.apache.arrow.stream';

const started = [];

/** For the servers that a failed test has left running. */
export function killServers() {
  for (const child of started.splice(0)) child.kill('SIGKILL');
}

/** `{ status, ...body }` */
export async function answerTo(outgoing) {
  const [response] = await once(outgoing, 'response');
  return { status: response.statusCode, ...(await json(response)) };
}

/** Starts the example on a free port. `held` numbers the checkpoint at which its training waits for SIGTERM. */
export async function startServer(args, { held } = {}) {
  const hook = held ? ['--import', new URL('hold-checkpoint.mjs', import.meta.url).href] : [];
  const child = spawn(process.execPath, [...hook, MAIN, '--port', 0, ...args].map(String), {
    cwd: packageRoot,
    env: { ...process.env, HELD_CHECKPOINT: held },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  started.push(child);
  const [exit, stderr] = [once(child, 'exit'), text(child.stderr)];
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();

  async function nextLine() {
    const { value, done } = await lines.next();
    return done ? assert.unreachable(`the server ended: ${await stderr}`) : value;
  }

  const listening = await nextLine();
  const [, port, rows] =
    listening.match(/^Listening on http:\/\/127\.0\.0\.1:(\d+) after (\d+) rows\.$/) ?? assert.unreachable(listening);
  // Each request has a connection of its own, as the server may close an idle one just when it is used again.
  const open = (method, path, headers) =>
    request({ host: '127.0.0.1', port, method, path, agent: false, headers: { connection: 'keep-alive', ...headers } });
  const openPrediction = (type, headers) => open('POST', '/predict', { 'content-type': type, ...headers });
  return {
    resumedRows: Number(rows),
    nextLine,
    openPrediction,
    get: (path) => answerTo(open('GET', path).end()),
    predict: (type, body) => answerTo(openPrediction(type).end(body)),
    rank: (body) => answerTo(open('POST', '/rank', { 'content-type': JSON_TYPE }).end(JSON.stringify(body))),
    /** Its exit status, or the signal that killed it. It must have logged no failure. */
    async stop(signal = 'SIGTERM') {
      child.kill(signal);
      const [status, killer] = await exit;
      assert.is(await stderr, '');
      return killer ?? status;
    },
  };
}
