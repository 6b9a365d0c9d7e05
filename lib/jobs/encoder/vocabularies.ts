import { addon } from '../../addon/addon.ts';
import { rethrowing } from '../../addon/errors.ts';
import type { Handle } from '../../addon/handles.ts';
import type { Entries, Ranking } from '../../addon/vocabularies.ts';
import { placeIn } from '../../core/cached.ts';
import { idRangesOf, type VocabularyIds } from '../../ops/ids.ts';
import { keyOf } from '../../ops/keys.ts';
import type { Vocabulary } from '../../plan/model.ts';
import { isGiven, type VocabularyFeature, vocabularyOwners } from '../../spec/features.ts';
import type { ResolvedSpec } from '../../spec/schema.ts';
import { readPath } from '../../storage/contents.ts';

const NO_COUNT = -1n;

export function vocabularyOver(handle: Handle<'vocabulary'>, counted?: Vocabulary['counted']): Vocabulary {
  return { handle, ...addon().describeVocabulary(handle), counted };
}

export function rankingOf(ids: VocabularyIds): Ranking {
  return { minCount: ids.minCount ?? 1, maxSize: ids.maxSize, firstId: idRangesOf(ids).firstId };
}

export function keysOf({ offsets, bytes, ids }: Entries): Buffer[] {
  const all = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return Array.from({ length: ids.length }, (_, at) => all.subarray(offsets[at], offsets[at + 1]));
}

/** All the entries in order, in batches of about that size. The pool makes each while the one before is in use. */
export async function* entriesOf({ handle, keys }: Vocabulary, sizeBytes: number, threads = 1): AsyncIterable<Entries> {
  const readFrom = async (first: number): Promise<Entries | undefined> =>
    first < keys ? addon().readEntries(handle, first, sizeBytes, threads) : undefined;
  for (let first = 0, next = readFrom(first); ; ) {
    const entries = await next.catch(rethrowing());
    if (entries === undefined) return;
    first += entries.ids.length;
    next = readFrom(first);
    next.catch(() => {});
    yield entries;
  }
}

async function fromValues({ ids, keyType }: VocabularyFeature): Promise<Handle<'vocabulary'>> {
  const { values = [] } = ids;
  const { firstId } = idRangesOf(ids);
  const pairs: (readonly [string | number, number])[] = Array.isArray(values)
    ? values.map((token, at) => [token, firstId + at] as const)
    : Object.entries(values);
  const isPlaceFree = ids.isRelations && !pairs.some(([name]) => /^\d+$/.test(String(name)));
  if (isPlaceFree) pairs.push(...pairs.map(([, id]): [string, number] => [String(id), id]));
  const keys = pairs.map(([token]) => Buffer.from(keyOf(token, keyType) ?? ''));
  const offsets = new Int32Array(keys.length + 1);
  for (const [at, key] of keys.entries()) offsets[at + 1] = offsets[at] + key.length;
  const handle = addon().newVocabulary(keys.length);
  const counts = new BigInt64Array(keys.length).fill(NO_COUNT);
  const entries = {
    offsets,
    bytes: Buffer.concat(keys),
    ids: BigInt64Array.from(pairs, ([, id]) => BigInt(id)),
    counts,
  };
  await addon().appendEntries(handle, entries).catch(rethrowing());
  return handle;
}

async function fromFile(file: string, { ids, keyType }: VocabularyFeature): Promise<Handle<'vocabulary'>> {
  return addon()
    .parseKeyFile(await readPath(file), { ...rankingOf(ids), keyType })
    .catch(rethrowing({ file }));
}

/** The vocabularies that the spec lists or names a file for, but not those of the features in `except`. */
export async function givenVocabularies(
  spec: ResolvedSpec,
  except: readonly string[] = [],
): Promise<Map<string, Vocabulary>> {
  const vocabularies = new Map<string, Vocabulary>();
  for (const owner of vocabularyOwners(spec)) {
    if (!isGiven(owner.ids) || placeIn(except, owner.name) >= 0) continue;
    const { file } = owner.ids;
    vocabularies.set(
      owner.name,
      vocabularyOver(await (file === undefined ? fromValues(owner) : fromFile(file, owner))),
    );
  }
  return vocabularies;
}
