/** @import { IncomingMessage } from 'node:http' */
/** @import { Table } from 'apache-arrow' */
import { createContext, runInContext } from 'node:vm';
import { tableFromIPC } from 'apache-arrow';

const MAX_BYTES = 1 << 20;
/** A limit on bytes is not enough: `{}` is a row, and a column of Arrow nulls takes no bytes at any length. */
const MAX_ROWS = 1000;
/** Far above what sound Arrow data of that size takes. */
const MAX_PARSE_MS = 2000;

/** A request that is the client's fault. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {IncomingMessage} request
 * @returns {Promise<Buffer>}
 */
function readBody(request) {
  return new Promise((resolve, reject) => {
    const refuse = () => reject(new Refusal(413, `the body is over ${MAX_BYTES} bytes. Send fewer rows.`));
    if (Number(request.headers['content-length']) > MAX_BYTES) return refuse();
    /** @type {Buffer[]} */
    const pieces = [];
    let sizeBytes = 0;
    // A chunked body declares no size. Its excess is read and dropped, so that the client gets to see the answer.
    request.on('data', (piece) => {
      sizeBytes += piece.length;
      if (sizeBytes > MAX_BYTES) refuse();
      else pieces.push(piece);
    });
    request.on('end', () => resolve(Buffer.concat(pieces)));
    request.on('error', () => reject(new Refusal(400, 'the body was cut short.')));
  });
}

/**
 * @param {Buffer} body
 * @returns {object[]}
 */
function parseJson(body) {
  const value = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(body));
  return Array.isArray(value) ? value : [value];
}

const timed = createContext({ tableFromIPC });

/**
 * Serrate checks a table's buffers, but apache-arrow trusts the counts in its metadata, and one damaged count can have
 * it loop until memory runs out. Hence the time limit.
 * @param {Buffer} body
 * @returns {Table}
 */
function parseArrow(body) {
  /** @type {Table} */
  const table = runInContext('tableFromIPC(body)', Object.assign(timed, { body }), { timeout: MAX_PARSE_MS });
  // One row could claim a list of two billion nulls.
  const nested = table.schema.fields.find(({ type }) => type.children?.length > 0);
  if (nested) throw new Error(`column ${nested.name} is nested. Send text or numbers.`);
  return table;
}

const PARSERS = new Map(
  Object.entries({
    'application/json': parseJson,
    'application/vnd.apache.arrow.stream': parseArrow,
    'application/vnd.apache.arrow.file': parseArrow,
  }),
);

/**
 * The rows of a request, in a form that an encoder takes.
 * @param {IncomingMessage} request
 * @returns {Promise<Table | object[]>}
 */
export async function readRows(request) {
  const type = (request.headers['content-type'] ?? '').split(';')[0].trim().toLowerCase();
  const parse = PARSERS.get(type);
  if (parse === undefined) throw new Refusal(415, `set content-type to ${[...PARSERS.keys()].join(' or ')}.`);
  const body = await readBody(request);
  let rows;
  try {
    rows = parse(body);
  } catch (error) {
    throw new Refusal(400, `cannot read the body as ${type}: ${/** @type {Error} */ (error).message}`);
  }
  const count = Array.isArray(rows) ? rows.length : rows.numRows;
  if (count > MAX_ROWS) throw new Refusal(413, `the body has ${count} rows. Send at most ${MAX_ROWS}.`);
  return rows;
}

/**
 * One user beside many candidates. The encoder joins and derives all else.
 * @param {IncomingMessage} request
 * @returns {Promise<{ rows: object[], shared: Record<string, unknown> }>}
 */
export async function readRanking(request) {
  const body = await readRows(request);
  const {
    userId,
    movieIds,
    timestamp = Date.now() / 1000,
  } = Object(Array.isArray(body) && body.length === 1 && body[0]);
  if (![userId, ...(Array.isArray(movieIds) ? movieIds : [null])].every(Number.isSafeInteger))
    throw new Refusal(400, 'send JSON such as {"userId": 1, "movieIds": [1, 318]}.');
  if (movieIds.length > MAX_ROWS)
    throw new Refusal(413, `the body has ${movieIds.length} movies. Send at most ${MAX_ROWS}.`);
  return { rows: movieIds.map((/** @type {number} */ movieId) => ({ movieId })), shared: { userId, timestamp } };
}
