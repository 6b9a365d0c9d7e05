// A loopback proxy in front of MinIO that spoils chosen requests.
import dns from 'node:dns';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { withEnvironment } from '../../support/environment.ts';
import { minioUrl } from './s3-buckets.ts';

function forward(incoming, onAnswer) {
  const { method, url, headers } = incoming;
  const outgoing = request(minioUrl, { method, path: url, headers, agent: false }, onAnswer);
  incoming.on('error', () => outgoing.destroy()).pipe(outgoing.on('error', () => incoming.socket.destroy()));
}

/** Passes on the headers and the first `sizeBytes` of the answer, then calls `finish`. */
function partly(sizeBytes, finish) {
  return (incoming, response) =>
    forward(incoming, async (answer) => {
      const body = Buffer.concat(await answer.toArray());
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      if (body.length <= sizeBytes) response.end(body);
      else response.write(body.subarray(0, sizeBytes), () => finish(incoming.socket));
    });
}

function pass(incoming, response, headers = {}) {
  forward(incoming, (answer) => {
    response.on('close', () => answer.destroy());
    answer.pipe(response.writeHead(answer.statusCode, { ...answer.headers, ...headers }));
  });
}

export const faults = {
  dropAfter: (sizeBytes) => partly(sizeBytes, (socket) => socket.end()),
  stallAfter: (sizeBytes) => partly(sizeBytes, () => {}),
  /** The store acts on the request, but the client never hears of it. */
  loseAnswer: (incoming) => forward(incoming, (answer) => answer.resume().on('end', () => incoming.socket.destroy())),
  /** As when the network is down. */
  drop: (incoming) => incoming.socket.destroy(),
  answerWith: (headers) => (incoming, response) => pass(incoming, response, headers),
  after: (wait) => (incoming, response) => wait().then(() => pass(incoming, response)),
  /** Passes on the request as `change` leaves it. That spoils its signature, so the bucket must be public. */
  rewrite: (change) => (incoming, response) => {
    change(incoming);
    delete incoming.headers.authorization;
    pass(incoming, response);
  },
  refuse:
    (status, code, headers = {}, message = code) =>
    (incoming, response) =>
      incoming.resume().on('end', () => {
        response.writeHead(status, headers).end(`<Error><Code>${code}</Code><Message>${message}</Message></Error>`);
      }),
};

function kindOf(method, query) {
  if (query.has('uploadId')) return { PUT: 'part', POST: 'complete', DELETE: 'abort' }[method];
  if (query.has('uploads') && method === 'GET') return 'uploads';
  if (query.has('list-type')) return 'list';
  return { GET: 'read', HEAD: 'head', POST: 'start', DELETE: 'remove' }[method];
}

/**
 * Runs `action(seen)` with the AWS endpoint set to a proxy, and with `variables`. Each request is added to `seen` as
 * `{kind, path, query, begin, part, headers}` and shown to `choose`, which returns a fault, or nothing to let it pass.
 */
export async function withProxy(choose, action, variables = {}) {
  const seen = [];
  const server = createServer((incoming, response) => {
    const { pathname: path, searchParams: query } = new URL(incoming.url, minioUrl);
    const { method, headers } = incoming;
    const begin = Number(/\d+/.exec(headers.range ?? '')?.[0]);
    seen.push({ kind: kindOf(method, query), path, query, begin, part: Number(query.get('partNumber')), headers });
    (choose(seen.at(-1)) || pass)(incoming, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const endpoint = `http://127.0.0.1:${server.address().port}`;
    return await withEnvironment({ AWS_ENDPOINT_URL: endpoint, ...variables }, () => action(seen));
  } finally {
    server.close().closeAllConnections();
  }
}

/** For `withProxy`: spoils the first `count` requests that `isChosen` accepts. */
export function first(count, isChosen, fault) {
  let left = count;
  return (seen) => isChosen(seen) && left-- > 0 && fault;
}

/** As `withProxy`, at `localhost`, so that a bucket can be `BUCKET.localhost`. Not every system resolves that name. */
export async function withNamedHost(choose, action, variables = {}) {
  const { lookup } = dns;
  dns.lookup = (_, ...rest) => lookup('127.0.0.1', ...rest);
  const named = () => ({ AWS_ENDPOINT_URL: process.env.AWS_ENDPOINT_URL.replace('127.0.0.1', 'localhost') });
  try {
    return await withProxy(choose, () => withEnvironment(named(), action), variables);
  } finally {
    dns.lookup = lookup;
  }
}

/** For `withNamedHost`: a store that meets a bucket in the path with `refusal`. Its buckets must be public. */
export function virtualHostsOnly(refusal) {
  const toPath = faults.rewrite((incoming) => {
    incoming.url = `/${incoming.headers.host.split('.')[0]}${incoming.url}`;
  });
  return ({ headers }) => (headers.host.includes('.localhost') ? toPath : refusal);
}
