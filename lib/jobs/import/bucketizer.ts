import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { FeatureSpec } from '../../spec/schema.ts';
import type { Block } from './block.ts';

type GivenIds = NonNullable<(FeatureSpec & { kind: 'sparse' })['ids']>;

/** How a feature's values become ids. Both are absent where the model has no table of a fixed size. */
export interface Bucketizer {
  ids?: GivenIds;
  size?: number;
}

export type HashFunction = 'murmur64a' | 'farmhash';

export const GROWING_TABLES = ['zch', 'dynamicemb'];
const VOCABULARIES = ['vocab_list', 'vocab_dict', 'vocab_file'];
const OPTIONS = [...GROWING_TABLES, ...VOCABULARIES, 'hash_bucket_size', 'num_buckets', 'boundaries'];
/** Unless the config chooses the id of unknown keys, 0 is the default's and 1 theirs. */
const RESERVED_IDS = 2;

type Entry = [key: string, id: number];

function entriesOfFile(block: Block): Entry[] {
  const path = resolve(block.text('asset_dir') ?? '', block.required('vocab_file'));
  if (!block.has('default_bucketize_value')) block.refuse('vocab_file needs default_bucketize_value. Add it.');
  try {
    const lines = readFileSync(path, 'utf8').replace(/^\uFEFF|\r?\n$/g, '');
    return lines.split('\n').map((line, place) => {
      const [, key = line.trim(), id = place] = /^(\S+)\s+(\d+)$/.exec(line.trim()) ?? [];
      return [key, Number(id)];
    });
  } catch (error) {
    const cause = `cannot read ${path} (${(error as NodeJS.ErrnoException).code})`;
    block.refuse(`${cause}. Run this in the folder in which you run TorchEasyRec.`, 'vocab_file');
    return [];
  }
}

function vocabularyOf(block: Block, option: string, fill: string): Bucketizer {
  const unknown = block.count('default_bucketize_value');
  const first = unknown === undefined ? RESERVED_IDS : 0;
  const entries: Entry[] =
    option === 'vocab_list'
      ? block.texts(option).map((key, place) => [key, first + place])
      : option === 'vocab_dict'
        ? block.blocks(option).map((entry) => [entry.text('key') ?? '', entry.count('value') ?? 0])
        : entriesOfFile(block);
  // Of a key that is listed twice, the last id counts.
  const values = new Map(entries);
  if (unknown === undefined && fill !== '' && (option === 'vocab_dict' || !values.has(fill))) values.set(fill, 0);
  return {
    ids: { method: 'vocabulary', values: Object.fromEntries(values), unknown: { id: unknown ?? 1 } },
    size: 1 + [...values.values()].reduce((a, b) => Math.max(a, b), unknown ?? 1),
  };
}

/** Undefined for a feature that stays a number. `fill` is its default_value. */
export function bucketizerOf(block: Block, fill: string, hash: HashFunction): Bucketizer | undefined {
  block.ignore('asset_dir', 'default_bucketize_value');
  const [option, other] = OPTIONS.filter((name) => block.has(name));
  if (option === undefined) return undefined;
  if (GROWING_TABLES.includes(option)) return {};
  if (other !== undefined) block.refuse(`it has both ${option} and ${other}. Keep one.`, other);
  if (VOCABULARIES.includes(option)) return vocabularyOf(block, option, fill);
  if (option === 'boundaries') {
    // They are float32 in TorchEasyRec. Below 2^24, Serrate compares them so too.
    const boundaries = block.numbers(option).map((one) => (Math.abs(one) < 2 ** 24 ? one : Math.fround(one)));
    return { ids: { method: 'buckets', boundaries }, size: boundaries.length + 1 };
  }
  const size = block.count(option) ?? 1;
  return {
    ids: option === 'num_buckets' ? { method: 'identity', size } : { method: 'hash', buckets: size, function: hash },
    size,
  };
}
