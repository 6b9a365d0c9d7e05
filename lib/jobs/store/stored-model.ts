import { hasColumn } from '../../arrow/column-names.ts';
import { SerrateError } from '../../core/error.ts';
import { mapFewAtOnce } from '../../core/few-at-once.ts';
import type { Join } from '../../plan/joins.ts';
import type { Model, Vocabulary } from '../../plan/model.ts';
import type { RawTable } from '../../plan/tables.ts';
import { storedColumnsOf } from '../../spec/derived.ts';
import { RELATIONS } from '../../spec/edge-features.ts';
import { vocabularyOwners } from '../../spec/features.ts';
import { keyColumnsOf } from '../../spec/joins.ts';
import { resolveSpec } from '../../spec/resolve.ts';
import type { ResolvedSpec } from '../../spec/schema.ts';
import { withStoredDefaults } from '../../spec/stored-spec.ts';
import { completing } from '../../storage/contents.ts';
import { damaged, findInFolder } from '../../storage/manifest.ts';
import type { StagedFolder } from '../../storage/storage.ts';
import { vocabularyOver } from '../encoder/vocabularies.ts';
import { indexJoin } from '../table/joins.ts';
import { indexTables } from '../table/sampler-tables.ts';
import { type Folder, readStoredTable, type StoredTable, writeTable } from '../table/stored-table.ts';
import type { ModelFiles, StoredVocabulary } from './manifest.ts';
import { readVocabulary, type VocabularyReadOptions, writeVocabulary } from './vocabulary-file.ts';

/** The JavaScript thread hashes them all, so more would only take memory. */
const MOST_FILES_AT_ONCE = 4;

/** Writes the vocabularies and tables that a model has. */
export async function writeModelFiles(model: Model, folder: StagedFolder, threads: number): Promise<ModelFiles> {
  const { spec, tables, popularity } = model;
  const owners = vocabularyOwners(spec);
  const storeVocabulary = async (vocabulary: Vocabulary, number: number): Promise<StoredVocabulary> => {
    const file = `vocabulary-${number}.arrow`;
    const sha256 = await completing(await folder.createFile(file), (output) =>
      writeVocabulary(vocabulary, output, threads),
    );
    return { file, keys: vocabulary.keys, counted: vocabulary.counted, sha256 };
  };
  const storeOwner = async ([number, { name: feature }]: [number, { name: string }]): Promise<
    ModelFiles['vocabularies']
  > => {
    const vocabulary = model.vocabularies.get(feature);
    if (vocabulary === undefined) return [];
    const kept = await storeVocabulary(vocabulary, number);
    const rare = vocabulary.rare && (await storeVocabulary(await vocabulary.rare(), owners.length + 1 + number));
    return [{ feature, ...kept, rare }];
  };
  const vocabularies = (
    await mapFewAtOnce([...owners.entries()], storeOwner, Math.min(threads, MOST_FILES_AT_ONCE))
  ).flat();
  let files = 0;
  const nextName = (): string => `table-${files++}.arrow`;
  const joins: ModelFiles['joins'] = model.joins && [];
  for (const { raw } of model.joins ?? [])
    joins?.push({ ...(await writeTable(raw, folder, nextName, 'onUse')), unreadNames: raw.unreadNames });
  if (tables === undefined) return { vocabularies, joins };
  const { items, positives, hard } = tables.raw;
  const store = (table: RawTable): Promise<StoredTable> => writeTable(table, folder, nextName);
  const sampler = {
    items: await store(items),
    positives: positives && (await store(positives)),
    hard: hard && (await store(hard)),
    popularity: popularity && (await storeVocabulary(popularity, owners.length)),
  };
  return { vocabularies, joins, sampler };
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

async function readJoins(spec: ResolvedSpec, stored: ModelFiles['joins'], folder: Folder): Promise<Join[] | undefined> {
  if (spec.joins === undefined) return undefined;
  const joins: Join[] = [];
  let keySources: string[] = [];
  for (const [place, join] of spec.joins.entries()) {
    const own = stored?.[place];
    const raw = own && (await readStoredTable(own, folder, 'onUse'));
    const on = keyColumnsOf(join);
    keySources = [...keySources, ...storedColumnsOf(spec, on)];
    const isKeyed = on.every((name, at) => raw?.names[at] === name);
    if (raw === undefined || !isKeyed || raw.names.slice(on.length).some((name) => hasColumn(name, keySources)))
      throw damaged(folder.path, `it lacks the table of joins[${place}]`);
    joins.push(await indexJoin(spec, place, { ...raw, unreadNames: own?.unreadNames }));
  }
  return joins;
}

/** `reading` is for the vocabularies of features. */
export async function readModelFiles(
  spec: ResolvedSpec,
  { vocabularies: stored, joins: storedJoins, sampler }: ModelFiles,
  folder: Folder,
  reading: VocabularyReadOptions,
): Promise<Model> {
  const { threads } = reading;
  const read = async (own: StoredVocabulary, how: VocabularyReadOptions = { threads }): Promise<Vocabulary> =>
    vocabularyOver(
      await readVocabulary(await findInFolder(folder.storage, folder.path, own.file), own, how),
      own.counted,
    );
  const readOwner = async (own: (typeof stored)[number]): Promise<[string, Vocabulary]> => {
    const vocabulary = await read(own, reading);
    const rare = own.rare && (await read(own.rare));
    return [own.feature, { ...vocabulary, rare: rare && (async () => rare) }];
  };
  const vocabularies = new Map(await mapFewAtOnce(stored, readOwner, Math.min(threads, MOST_FILES_AT_ONCE)));
  checkRelations(spec, vocabularies, folder.path);
  const joins = await readJoins(spec, storedJoins, folder);
  if (spec.sampler === undefined || sampler === undefined) return { spec, vocabularies, joins };
  const { items, positives, hard, popularity } = sampler;
  const tables = await indexTables(spec, spec.sampler, {
    items: await readStoredTable(items, folder),
    positives: positives && (await readStoredTable(positives, folder)),
    hard: hard && (await readStoredTable(hard, folder)),
  });
  return { spec, vocabularies, joins, tables, popularity: popularity && (await read(popularity)) };
}
