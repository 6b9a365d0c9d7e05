// Trains a click model on Criteo-shaped files or MovieLens, and answers requests meanwhile. README.md has the commands.
/** @import { AddressInfo } from 'node:net' */
/** @import { Encoder, Spec } from 'serrate' */
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { fit, loadEncoder, presets } from 'serrate';
import { startServer, stopServer } from './http.mjs';
import { movieLensSpec } from './movielens.mjs';
import { Trainer } from './trainer.mjs';

/** @returns {{ source: string[], spec: Spec, state: string, port: number, epochs: number, batchesPerCheckpoint: number }} */
function readArguments() {
  const { values, positionals: source } = parseArgs({
    allowPositionals: true,
    options: {
      movies: { type: 'string', default: '' },
      state: { type: 'string', default: 'training-state' },
      port: { type: 'string', default: '8080' },
      epochs: { type: 'string', default: '2' },
      'checkpoint-every': { type: 'string', default: '1000' },
    },
  });
  if (source.length === 0)
    throw new Error('Name the files to train on. "npx serrate sample --out train.tsv" makes one.');
  const count = (/** @type {keyof typeof values} */ flag) => {
    if (/^\d+$/.test(values[flag])) return Number(values[flag]);
    throw new Error(`--${flag} takes a whole number, not "${values[flag]}".`);
  };
  const { movies, state } = values;
  return {
    source,
    spec: movies === '' ? presets.criteo() : movieLensSpec(movies),
    state,
    port: count('port'),
    epochs: count('epochs'),
    batchesPerCheckpoint: count('checkpoint-every'),
  };
}

/**
 * The weights mean nothing under other ids, so the encoder is fitted once and kept beside them.
 * @param {string} folder
 * @param {Spec} spec
 * @param {string[]} source
 * @param {AbortSignal} signal
 * @returns {Promise<Encoder>}
 */
async function openEncoder(folder, spec, source, signal) {
  if (!existsSync(folder)) {
    const fitted = await fit(spec, source, { signal });
    await fitted.save(folder);
    fitted.close();
  }
  return loadEncoder(folder);
}

/** @param {AbortSignal} signal */
async function serveUntil(signal) {
  const stopped = once(signal, 'abort');
  const { source, spec, state, port, ...schedule } = readArguments();
  const encoder = await openEncoder(join(state, 'encoder'), spec, source, signal);
  const trainer = new Trainer(encoder, join(state, 'checkpoint'));
  await trainer.restore();
  const server = await startServer(encoder, trainer, port);
  try {
    const bound = /** @type {AddressInfo} */ (server.address());
    console.log(`Listening on http://${bound.address}:${bound.port} after ${trainer.rows} rows.`);
    await trainer.train(source, { ...schedule, signal });
    console.log(`Trained on ${trainer.rows} rows.`);
    await stopped;
  } finally {
    await stopServer(server);
    encoder.close();
  }
}

const stop = new AbortController();
for (const name of ['SIGTERM', 'SIGINT']) process.once(name, () => stop.abort());
await serveUntil(stop.signal).catch((error) => {
  if (error === stop.signal.reason) return;
  console.error(error.message);
  process.exitCode = 1;
});
