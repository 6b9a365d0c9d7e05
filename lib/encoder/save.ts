import type { RawTable } from '../sampling/table/raw-table.ts';
import { type StoredTable, writeTable } from '../sampling/table/stored-table.ts';
import { withoutImplied } from '../spec/edge-features.ts';
import { vocabularyOwners } from '../spec/features.ts';
import { completing } from '../storage/contents.ts';
import { writeManifest } from '../storage/manifest.ts';
import { type StagedFolder, storageOf } from '../storage/storage.ts';
import { ENCODER_FORMAT, isEncoderFile, type Manifest, type StoredVocabulary } from './manifest.ts';
import { type Model, type Vocabulary, vocabularyOf } from './model.ts';
import { writeVocabulary } from './vocabulary-file.ts';

async function storeVocabulary(
  vocabulary: Vocabulary,
  folder: StagedFolder,
  number: number,
): Promise<StoredVocabulary> {
  const file = `vocabulary-${number}.arrow`;
  const sha256 = await completing(await folder.createFile(file), (output) => writeVocabulary(vocabulary, output));
  return { file, keys: vocabulary.keys, counted: vocabulary.counted, sha256 };
}

async function storeSampler({ spec, tables, popularity }: Model, folder: StagedFolder): Promise<Manifest['sampler']> {
  if (tables === undefined) return undefined;
  const { items, positives, hard } = tables.raw;
  let files = 0;
  const store = (table: RawTable): Promise<StoredTable> => writeTable(table, folder, () => `table-${files++}.arrow`);
  return {
    items: await store(items),
    positives: positives && (await store(positives)),
    hard: hard && (await store(hard)),
    popularity: popularity && (await storeVocabulary(popularity, folder, vocabularyOwners(spec).length)),
  };
}

export async function writeModel(model: Model, folder: StagedFolder): Promise<void> {
  const { spec, fitted } = model;
  const vocabularies: Manifest['vocabularies'] = [];
  for (const [number, owner] of vocabularyOwners(spec).entries()) {
    vocabularies.push({ feature: owner.name, ...(await storeVocabulary(vocabularyOf(model, owner), folder, number)) });
  }
  const sampler = await storeSampler(model, folder);
  await writeManifest(folder, ENCODER_FORMAT, { spec: withoutImplied(spec), fitted, vocabularies, sampler });
}

export async function saveModel(model: Model, path: string, overwrite: boolean): Promise<void> {
  const folder = await (await storageOf(path)).createFolder(path, { overwrite, owns: isEncoderFile });
  await completing(folder, () => writeModel(model, folder));
}
