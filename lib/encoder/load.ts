import { SerrateError } from '../error.ts';
import { prepareSampling } from '../sampling/prepare.ts';
import { readStoredTable } from '../sampling/table/stored-table.ts';
import { indexTables } from '../sampling/tables.ts';
import { countPowerOf, needsStatistics, vocabularyOwners } from '../spec/features.ts';
import { resolveSpec } from '../spec/resolve.ts';
import type { ResolvedSpec } from '../spec/schema.ts';
import { damaged, MANIFEST, readManifest } from '../storage/manifest.ts';
import { storageOf } from '../storage/storage.ts';
import { findGpu } from './devices.ts';
import { type Encoder, warmEncoderOver } from './encoder.ts';
import { ENCODER_FORMAT, type Manifest, type StoredVocabulary } from './manifest.ts';
import type { Model, Vocabulary } from './model.ts';
import { type EncoderOptions, readOptions, schemas } from './options.ts';
import { Runtime } from './runtime.ts';
import { vocabularyOver } from './vocabularies.ts';
import { readVocabulary } from './vocabulary-file.ts';

function specOf({ spec, fitted, vocabularies, sampler }: Manifest, file: string): ResolvedSpec {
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
  const hasTables = !resolved.sampler || (sampler && (countPowerOf(resolved) === undefined || sampler.popularity));
  if (!hasVocabularies || !hasStatistics || !hasTables) throw damaged(file, 'this file lacks what its spec needs');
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
  const manifest = await readManifest(manifestFile, ENCODER_FORMAT);
  const spec = specOf(manifest, manifestFile.path);

  const readKeys = async (stored: StoredVocabulary): Promise<Vocabulary> => {
    const file = await storage.find(storage.join(path, stored.file));
    if (file === undefined) throw damaged(storage.join(path, stored.file), 'this file is missing');
    return vocabularyOver(await readVocabulary(file, stored), stored.counted);
  };
  const vocabularies = new Map<string, Vocabulary>();
  for (const stored of manifest.vocabularies) vocabularies.set(stored.feature, await readKeys(stored));
  const model: Model = { spec, fitted: manifest.fitted, vocabularies };
  if (spec.sampler !== undefined && manifest.sampler !== undefined) {
    const { items, positives, hard, popularity } = manifest.sampler;
    model.popularity = popularity && (await readKeys(popularity));
    model.tables = await indexTables(spec, spec.sampler, {
      items: await readStoredTable(items, storage, path),
      positives: positives && (await readStoredTable(positives, storage, path)),
      hard: hard && (await readStoredTable(hard, storage, path)),
    });
  }
  return warmEncoderOver(new Runtime(await prepareSampling(model, settings.threads), settings));
}
