import { SerrateError } from '../error.ts';
import { needsStatistics, vocabularyOwners } from '../spec/features.ts';
import { resolveSpec } from '../spec/resolve.ts';
import type { ResolvedSpec } from '../spec/schema.ts';
import { readBytes } from '../storage/contents.ts';
import { storageOf } from '../storage/storage.ts';
import { findGpu } from './devices.ts';
import { type Encoder, warmEncoderOver } from './encoder.ts';
import { damaged, MANIFEST, type Manifest, readManifest } from './manifest.ts';
import type { Vocabulary } from './model.ts';
import { type EncoderOptions, readOptions, schemas } from './options.ts';
import { Runtime } from './runtime.ts';
import { vocabularyOver } from './vocabularies.ts';
import { readVocabulary } from './vocabulary-file.ts';

function specOf({ spec, fitted, vocabularies }: Manifest, file: string): ResolvedSpec {
  let resolved: ResolvedSpec;
  try {
    resolved = resolveSpec(spec);
  } catch (cause) {
    const message = `this Serrate cannot read the encoder's spec (${(cause as Error).message}) Upgrade Serrate.`;
    throw new SerrateError('INCOMPATIBLE', message, { file }, { cause });
  }
  const hasVocabularies = vocabularyOwners(resolved).every(({ name }) =>
    vocabularies.some(({ feature }) => feature === name),
  );
  const hasStatistics = fitted
    ? fitted.features.length === resolved.features.length
    : !resolved.features.some(needsStatistics);
  if (!hasVocabularies || !hasStatistics) throw damaged(file, 'this file lacks what its spec needs');
  return resolved;
}

/** Opens a folder that `save` wrote. */
export async function loadEncoder(path: string, options?: EncoderOptions): Promise<Encoder> {
  const settings = readOptions(schemas.encoder, options);
  const storage = await storageOf(path);
  findGpu(settings.device);
  const manifestFile = await storage.find(storage.join(path, MANIFEST));
  if (manifestFile === undefined) {
    throw new SerrateError('IO', `there is no ${MANIFEST} here. Name a folder that save or "serrate fit" wrote.`, {
      file: path,
    });
  }
  const manifest = readManifest(await readBytes(manifestFile), manifestFile.path);
  const spec = specOf(manifest, manifestFile.path);

  const vocabularies = new Map<string, Vocabulary>();
  for (const stored of manifest.vocabularies) {
    const file = await storage.find(storage.join(path, stored.file));
    if (file === undefined) throw damaged(storage.join(path, stored.file), 'this file is missing');
    vocabularies.set(stored.feature, vocabularyOver(await readVocabulary(file, stored), stored.counted));
  }
  return warmEncoderOver(new Runtime({ spec, fitted: manifest.fitted, vocabularies }, settings));
}
