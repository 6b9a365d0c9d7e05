// The process behind the Python package. The two exchange JSON and Arrow streams over a Unix socket.
import { timingSafeEqual } from 'node:crypto';
import { createServer, type Socket } from 'node:net';
import { Command } from 'commander';
import { SerrateError } from '../../index.ts';
import { Calls, passWarningOn } from './calls.ts';
import { Connection } from './connection.ts';
import { Holds } from './holds.ts';

/** Raise it, with that of python/serrate/_process.py, for any change to a message. */
const PROTOCOL = 2;
/** Python listens before it starts this process, and passes the socket as standard input. */
const LISTENING_DESCRIPTOR = 0;

const holdsByClient = new Map<string, Holds>();

interface Greeting {
  protocol: number;
  /** One for each Python process. Its first connection stays open for as long as it lives. */
  client: string;
}

async function converse(connection: Connection, proof: string): Promise<void> {
  const { protocol, client } = (await connection.receive()) as Greeting;
  if (protocol !== PROTOCOL) {
    const message = 'the Python package and the serrate command are of different releases. Install the same of both.';
    return connection.fail(new SerrateError('INCOMPATIBLE', message));
  }
  const holds = holdsByClient.get(client) ?? new Holds();
  if (!holdsByClient.has(client)) {
    const isParent = holdsByClient.size === 0;
    holdsByClient.set(client, holds);
    connection.whenClosed().then(() => {
      if (isParent) process.exit(0);
      holdsByClient.delete(client);
      holds.dropAll();
    });
  }
  connection.send({ result: { proof, pid: process.pid } });
  await new Calls(connection, holds).answerAll();
}

/** Any user of the machine can connect, so nothing is read from one who lacks the key. */
async function admit(socket: Socket, key: string, proof: string): Promise<void> {
  const connection = new Connection(socket);
  try {
    if (timingSafeEqual(await connection.bytes.take(key.length), Buffer.from(key))) await converse(connection, proof);
  } catch {
    // The other end has gone, and there is nobody to tell.
  } finally {
    socket.destroySoon();
  }
}

function serve(): void {
  const [key, proof] = process.env.SERRATE_KEYS?.split(' ') ?? [];
  if (!proof) throw new SerrateError('BAD_OPTION', 'only the Python package starts this. Use it from Python.');
  delete process.env.SERRATE_KEYS;
  process.removeAllListeners('warning').on('warning', ({ message }) => passWarningOn(message));
  createServer((socket) => admit(socket, key, proof)).listen({ fd: LISTENING_DESCRIPTOR, backlog: 4096 });
}

export const serveCommand = new Command('serve').action(serve);
