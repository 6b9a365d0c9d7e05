import { createHash } from 'node:crypto';
import { z } from 'zod';
import { SerrateError } from '../error.ts';
import type { Model } from './model.ts';

export const MANIFEST = 'manifest.json';
const FORMAT = 'serrate-encoder';
const VERSION = 1;

const count = z.number().min(0);
const number = z.number().optional();

const manifestSchema = z.object({
  spec: z.unknown(),
  fitted: z
    .object({
      rows: count,
      features: z.array(
        z.object({
          fill: number,
          mean: number,
          std: number,
          min: number,
          max: number,
          boundaries: z.array(z.number()).optional(),
          values: count,
          missing: count,
        }),
      ),
    })
    .optional(),
  vocabularies: z.array(
    z.object({
      feature: z.string(),
      file: z.string().regex(/^vocabulary-\d+\.arrow$/),
      keys: z.int().min(0),
      counted: z.object({ values: count, distinctKeys: count }).optional(),
      sha256: z.string(),
    }),
  ),
});

export type Manifest = z.output<typeof manifestSchema>;
export type StoredVocabulary = Manifest['vocabularies'][number];

export function isEncoderFile(name: string): boolean {
  return name === MANIFEST || /^vocabulary-\d+\.arrow$/.test(name);
}

export function damaged(file: string, cause: string): SerrateError {
  return new SerrateError('INCOMPATIBLE', `the encoder is damaged: ${cause}. Copy it again, or fit it again.`, {
    file,
  });
}

function checksumOf(contents: object): string {
  return createHash('sha256').update(JSON.stringify(contents)).digest('hex');
}

export function writeManifest({ spec, fitted }: Model, vocabularies: StoredVocabulary[]): Buffer {
  const contents = { format: FORMAT, version: VERSION, ...manifestSchema.parse({ spec, fitted, vocabularies }) };
  return Buffer.from(`${JSON.stringify({ ...contents, sha256: checksumOf(contents) }, null, 2)}\n`);
}

export function readManifest(bytes: Buffer, file: string): Manifest {
  let parsed: Record<string, unknown>;
  try {
    parsed = { ...JSON.parse(bytes.toString()) };
  } catch {
    throw damaged(file, 'this file is not JSON');
  }
  const { sha256, ...contents } = parsed;
  if (contents.format !== FORMAT)
    throw new SerrateError('INCOMPATIBLE', 'this is not a Serrate encoder. Check the path.', { file });
  if (typeof contents.version === 'number' && contents.version > VERSION) {
    const message = `the encoder has format version ${contents.version}, and this Serrate reads up to ${VERSION}. Upgrade Serrate.`;
    throw new SerrateError('INCOMPATIBLE', message, { file });
  }
  const manifest = manifestSchema.safeParse(contents);
  if (sha256 !== checksumOf(contents) || !manifest.success) throw damaged(file, 'this file has been changed');
  return manifest.data;
}
