import { createHash } from 'node:crypto';
import { z } from 'zod';
import { SerrateError } from '../error.ts';
import { storedTableSchema, TABLE_FILE } from '../sampling/stored-table.ts';
import { withoutImplied } from '../spec/edge-features.ts';
import type { Model } from './model.ts';

export const MANIFEST = 'manifest.json';
const FORMAT = 'serrate-encoder';
const VERSION = 1;

const count = z.number().min(0);
const number = z.number().optional();

const VOCABULARY_FILE = /^vocabulary-\d+\.arrow$/;

const keysSchema = z.object({
  file: z.string().regex(VOCABULARY_FILE),
  keys: z.int().min(0),
  counted: z.object({ values: count, distinctKeys: count }).optional(),
  sha256: z.string(),
});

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
  vocabularies: z.array(z.object({ feature: z.string(), ...keysSchema.shape })),
  sampler: z
    .object({
      items: storedTableSchema,
      positives: storedTableSchema.optional(),
      hard: storedTableSchema.optional(),
      popularity: keysSchema.optional(),
    })
    .optional(),
});

export type Manifest = z.output<typeof manifestSchema>;
export type StoredVocabulary = z.output<typeof keysSchema>;

export function isEncoderFile(name: string): boolean {
  return name === MANIFEST || VOCABULARY_FILE.test(name) || TABLE_FILE.test(name);
}

export function damaged(file: string, cause: string): SerrateError {
  return new SerrateError('INCOMPATIBLE', `the encoder is damaged: ${cause}. Copy it again, or fit it again.`, {
    file,
  });
}

function checksumOf(contents: object): string {
  return createHash('sha256').update(JSON.stringify(contents)).digest('hex');
}

export function writeManifest({ spec, fitted }: Model, files: Pick<Manifest, 'vocabularies' | 'sampler'>): Buffer {
  const contents = {
    format: FORMAT,
    version: VERSION,
    ...manifestSchema.parse({ spec: withoutImplied(spec), fitted, ...files }),
  };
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
