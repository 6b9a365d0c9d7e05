import { SerrateError } from '../../core/error.ts';
import type { Model, Vocabulary } from '../../plan/model.ts';
import type { RawTable } from '../../plan/tables.ts';
import { RELATIONS } from '../../spec/edge-features.ts';
import { vocabularyOwners } from '../../spec/features.ts';
import { resolveSpec } from '../../spec/resolve.ts';
import type { ResolvedSpec } from '../../spec/schema.ts';
import { withStoredDefaults } from '../../spec/stored-spec.ts';
import { completing } from '../../storage/contents.ts';
import { damaged, findInFolder } from '../../storage/manifest.ts';
import type { StagedFolder } from '../../storage/storage.ts';
import { vocabularyOver } from '../encoder/vocabularies.ts';
import { type Folder, readStoredTable, type StoredTable, writeTable } from '../table/stored-table.ts';
import { indexTables } from '../table/tables.ts';
import type { ModelFiles, StoredVocabulary } from './manifest.ts';
import { readVocabulary, writeVocabulary } from './vocabulary-file.ts';

async function storeVocabulary(
  vocabulary: Vocabulary,
  folder: StagedFolder,
  number: number,
): Promise<StoredVocabulary> {
  const file = `vocabulary-${number}.arrow`;
  const sha256 = await completing(await folder.createFile(file), (output) => writeVocabulary(vocabulary, output));
  return { file, keys: vocabulary.keys, counted: vocabulary.counted, sha256 };
}

/** Writes the vocabularies and sampler's tables that a model has. */
export async function writeModelFiles(model: Model, folder: StagedFolder): Promise<ModelFiles> {
  const { spec, tables, popularity } = model;
  const owners = vocabularyOwners(spec);
  const vocabularies: ModelFiles['vocabularies'] = [];
  for (const [number, { name: feature }] of owners.entries()) {
    const vocabulary = model.vocabularies.get(feature);
    if (vocabulary === undefined) continue;
    const kept = await storeVocabulary(vocabulary, folder, number);
    const rare =
      vocabulary.rare && (await storeVocabulary(await vocabulary.rare(), folder, owners.length + 1 + number));
    vocabularies.push({ feature, ...kept, rare });
  }
  if (tables === undefined) return { vocabularies };
  const { items, positives, hard } = tables.raw;
  let files = 0;
  const store = (table: RawTable): Promise<StoredTable> => writeTable(table, folder, () => `table-${files++}.arrow`);
  const sampler = {
    items: await store(items),
    positives: positives && (await store(positives)),
    hard: hard && (await store(hard)),
    popularity: popularity && (await storeVocabulary(popularity, folder, owners.length)),
  };
  return { vocabularies, sampler };
}

export function readStoredSpec(spec: unknown, file: string): ResolvedSpec {
  try {
    return resolveSpec(withStoredDefaults(spec));
  } catch (cause) {
    const message = `this Serrate cannot read the stored spec (${(cause as Error).message}) Upgrade Serrate.`;
    throw new SerrateError('INCOMPATIBLE', message, { file }, { cause });
  }
}

/** The addon takes the id of a listed relation as a place in that list, unchecked. */
function checkRelations({ edges }: ResolvedSpec, vocabularies: Model['vocabularies'], path: string): void {
  const largestId = vocabularies.get(RELATIONS)?.largestId ?? -1;
  if (Array.isArray(edges?.relations) && largestId >= edges.relations.length)
    throw damaged(path, 'it holds a relation that its spec does not list');
}

/** `onVocabulary` may work on each while the next is read. */
export async function readModelFiles(
  spec: ResolvedSpec,
  { vocabularies: stored, sampler }: ModelFiles,
  folder: Folder,
  onVocabulary?: (vocabulary: Vocabulary) => Promise<void>,
): Promise<Model> {
  const read = async (own: StoredVocabulary): Promise<Vocabulary> =>
    vocabularyOver(await readVocabulary(await findInFolder(folder.storage, folder.path, own.file), own), own.counted);
  const vocabularies = new Map<string, Vocabulary>();
  let working: Promise<void> | undefined;
  for (const own of stored) {
    const [vocabulary] = await Promise.all([read(own), working]);
    const rare = own.rare && (await read(own.rare));
    vocabularies.set(own.feature, { ...vocabulary, rare: rare && (async () => rare) });
    working = onVocabulary?.(vocabulary);
  }
  await working;
  checkRelations(spec, vocabularies, folder.path);
  if (spec.sampler === undefined || sampler === undefined) return { spec, vocabularies };
  const { items, positives, hard, popularity } = sampler;
  const tables = await indexTables(spec, spec.sampler, {
    items: await readStoredTable(items, folder),
    positives: positives && (await readStoredTable(positives, folder)),
    hard: hard && (await readStoredTable(hard, folder)),
  });
  return { spec, vocabularies, tables, popularity: popularity && (await read(popularity)) };
}
