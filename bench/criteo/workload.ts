import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { presets } from 'serrate';
import { criteoSample } from '../../lib/jobs/generate/criteo-sample.ts';
import { arrowParts } from '../data/arrow-parts.ts';
import { fittedEncoder } from '../data/fitted-encoder.ts';
import type { FittedInputs, Input, Inputs } from '../data/input.ts';
import { cached } from '../harness/cache.ts';
import type { Settings } from '../settings.ts';
import { recordBatchesOf } from './record-batches.ts';

export interface EncodingWorkload extends FittedInputs {
  /** The text of all the rows, on which Serrate and the peers fit their vocabularies. */
  training: Input;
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

export function arrowInput(rows: number, settings: Settings): Promise<Input> {
  const batches = recordBatchesOf(criteoSample({ rows, seed: settings.seed }));
  return arrowParts(`${cacheStem(rows, settings)}.arrow`, rows, batches);
}

export async function inputsAs(format: Format, settings: Settings): Promise<Inputs> {
  return {
    input: await format(settings.rows, settings),
    warmUp: await format(Math.min(WARM_UP_ROWS, Math.ceil(settings.rows / 10)), settings),
  };
}

export async function encodingWorkload(format: Format, settings: Settings): Promise<EncodingWorkload> {
  const training = await textInput(settings.rows, settings);
  const encoder = await fittedEncoder('criteo', presets.criteo(), training.path, settings);
  return { ...(await inputsAs(format, settings)), training, encoder };
}

/** The name holds a hash of the first rows, so that a changed generator is not served its old files. */
function cacheStem(rows: number, { data, seed }: Settings): string {
  const hash = createHash('sha256');
  for (const piece of criteoSample({ rows: FINGERPRINT_ROWS, seed })) hash.update(piece);
  return join(data, `criteo-${rows}-rows-seed-${seed}-${hash.digest('hex').slice(0, 8)}`);
}
