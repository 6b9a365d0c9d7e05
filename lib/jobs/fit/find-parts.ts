import { isDeepStrictEqual } from 'node:util';
import { SerrateError } from '../../core/error.ts';
import { withStoredDefaults } from '../../spec/stored-spec.ts';
import { MANIFEST, readManifest } from '../../storage/manifest.ts';
import { type Storage, type StoredFile, storageOf } from '../../storage/storage.ts';
import { PARTIAL_FORMAT, type PartialFit } from './partial.ts';

export interface FoundPart extends PartialFit {
  storage: Storage;
  path: string;
}

/** Enough to name the trouble. */
const SHOWN_SHARDS = 10;

/** A path is a part, a glob of parts, or a folder that holds them. */
async function manifestsAt(storage: Storage, path: string): Promise<StoredFile[]> {
  const own = await storage.find(storage.join(path, MANIFEST));
  if (own !== undefined) return [own];
  for (const pattern of [MANIFEST, `*/${MANIFEST}`]) {
    const found = await storage.list(storage.join(path, pattern)).catch((error) => {
      if (!(error instanceof SerrateError) || error.code !== 'IO' || error.cause !== undefined) throw error;
    });
    if (found) return found;
  }
  throw new SerrateError('IO', 'there is no part here. Name what fitShard or "serrate fit --shard" wrote.', {
    file: path,
  });
}

function refuse(file: string | undefined, message: string): never {
  throw new SerrateError('INCOMPATIBLE', message, { file });
}

function checkSameFit(first: FoundPart, part: FoundPart): void {
  const cure = 'Give every shard the same spec, source, options and count.';
  if (!isDeepStrictEqual(withStoredDefaults(part.spec), withStoredDefaults(first.spec)))
    refuse(part.path, `its spec, with the defaults in its manifest, is not that of ${first.path}. ${cure}`);
  if (part.shard.count !== first.shard.count) {
    refuse(
      part.path,
      `it is one of ${part.shard.count} shards, and ${first.path} one of ${first.shard.count}. ${cure}`,
    );
  }
  if (part.where !== first.where) refuse(part.path, `its "where" is not that of ${first.path}. ${cure}`);
  const join = first.joinDigests?.findIndex((own, at) => !isDeepStrictEqual(own, part.joinDigests?.[at])) ?? -1;
  if (join >= 0)
    refuse(part.path, `its table of joins[${join}] is not that of ${first.path}. Fit every shard with the same table.`);
  if (part.source !== first.source)
    refuse(part.path, `its source, or how it was read, is not that of ${first.path}. ${cure}`);
}

function checkSameContents(parts: readonly FoundPart[]): void {
  const [first, ...others] = parts.filter(({ contents }) => contents !== undefined);
  const other = others.find(({ contents }) => contents !== first.contents);
  if (other === undefined) return;
  refuse(
    other.path,
    `a file of its source was rewritten between its count and that of ${first.path}, or is a copy with another time. ` +
      'Fit every shard again from the same files, and copy them with their times (cp -p, rsync -t).',
  );
}

/** The parts of one fit, each once and in the order of their shards. */
export async function findParts(paths: readonly string[]): Promise<FoundPart[]> {
  const parts: FoundPart[] = [];
  for (const given of paths) {
    const storage = await storageOf(given);
    for (const file of await manifestsAt(storage, given)) {
      const path = file.path.slice(0, -MANIFEST.length - 1) || '.';
      parts.push({ ...(await readManifest(file, PARTIAL_FORMAT)), storage, path });
    }
  }
  const byShard = new Map<number, FoundPart>();
  for (const part of parts) {
    checkSameFit(parts[0], part);
    const { index } = part.shard;
    const other = byShard.get(index);
    if (other) refuse(part.path, `shard ${index} is repeated: ${other.path} has it too. Give each once.`);
    byShard.set(index, part);
  }
  checkSameContents(parts);
  const { count } = parts[0].shard;
  const missing = Array.from({ length: count }, (_, index) => index).filter((index) => !byShard.has(index));
  if (missing.length > 0) {
    const shown = missing.slice(0, SHOWN_SHARDS).join(', ') + (missing.length > SHOWN_SHARDS ? ' and more' : '');
    refuse(
      undefined,
      `${missing.length === 1 ? `shard ${shown} is` : `shards ${shown} are`} missing, of ${count}. Fit each, and give all the parts.`,
    );
  }
  return parts.sort((a, b) => a.shard.index - b.shard.index);
}
