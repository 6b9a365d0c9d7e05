import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { fit, presets } from 'serrate';
import { criteoSample } from '../../lib/sample/criteo-sample.ts';
import { cached } from '../harness/cache.ts';
import type { Settings } from '../settings.ts';
import { listArrowParts, writeArrowParts } from './arrow-parts.ts';

/** Criteo-shaped rows on disk. `bytes` is what GB/s counts: the text, inflated if need be, or the Arrow data. */
export interface Input {
  path: string;
  rows: number;
  bytes: number;
}

/** What is timed, and a few rows in the same format to warm up on. */
export interface Inputs {
  input: Input;
  warmUp: Input;
}

export interface EncodingWorkload extends Inputs {
  /** The text of all the rows, on which the peers fit their vocabularies. */
  training: Input;
  /** The folder of Serrate's encoder, fitted on `training`. */
  encoder: string;
}

type Format = (rows: number, settings: Settings) => Promise<Input>;

/** Enough for several batches on every thread. */
const WARM_UP_ROWS = 32_768;
/** Enough rows to show any change in the generator. */
const FINGERPRINT_ROWS = 1000;

export async function textInput(rows: number, settings: Settings): Promise<Input> {
  const path = await cached(`${cacheStem(rows, settings)}.tsv`, (draft) =>
    pipeline(criteoSample({ rows, seed: settings.seed }), createWriteStream(draft)),
  );
  return { path, rows, bytes: (await stat(path)).size };
}

export async function gzipInput(rows: number, settings: Settings): Promise<Input> {
  const text = await textInput(rows, settings);
  const path = await cached(`${text.path}.gz`, (draft) =>
    pipeline(createReadStream(text.path), createGzip(), createWriteStream(draft)),
  );
  return { ...text, path };
}

export async function arrowInput(rows: number, settings: Settings): Promise<Input> {
  const path = await cached(`${cacheStem(rows, settings)}.arrow`, (draft) =>
    writeArrowParts(criteoSample({ rows, seed: settings.seed }), draft),
  );
  const parts = await Promise.all((await listArrowParts(path)).map((part) => stat(part)));
  return { path, rows, bytes: parts.reduce((sum, { size }) => sum + size, 0) };
}

export async function inputsAs(format: Format, settings: Settings): Promise<Inputs> {
  return {
    input: await format(settings.rows, settings),
    warmUp: await format(Math.min(WARM_UP_ROWS, Math.ceil(settings.rows / 10)), settings),
  };
}

export async function encodingWorkload(format: Format, settings: Settings): Promise<EncodingWorkload> {
  const training = await textInput(settings.rows, settings);
  const encoder = await cached(join(settings.scratch, 'criteo.encoder'), async (draft) => {
    const fitted = await fit(presets.criteo(), training.path, { device: 'cpu', threads: settings.threads });
    await fitted.save(draft);
    await fitted.close();
  });
  return { ...(await inputsAs(format, settings)), training, encoder };
}

/** The name holds a hash of the first rows, so that a changed generator is not served its old files. */
function cacheStem(rows: number, { data, seed }: Settings): string {
  const hash = createHash('sha256');
  for (const piece of criteoSample({ rows: FINGERPRINT_ROWS, seed })) hash.update(piece);
  return join(data, `criteo-${rows}-rows-seed-${seed}-${hash.digest('hex').slice(0, 8)}`);
}
