import { isUtf8 } from 'node:buffer';
import { SerrateError } from '../../core/error.ts';
import type { Vocabulary } from '../../plan/model.ts';
import { completing } from '../../storage/contents.ts';
import { type StagedFile, storageOf } from '../../storage/storage.ts';
import { type Encoder, modelOf } from '../encoder/encoder.ts';
import { holding } from '../encoder/holds.ts';
import { entriesOf, keysOf, NO_COUNT } from '../encoder/vocabularies.ts';

const SUFFIX = '-value_counts.json';
/** Small enough that turning a piece into text does not hold up the event loop. */
const PIECE_BYTES = 256 << 10;

/** A name that is safe in a path: anything odd is written as in a URL. */
function fileNameOf(feature: string): string {
  const escaped = (text: string): string => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
  return feature.replace(/^\.|[^\p{L}\p{N}_. -]/gu, escaped) + SUFFIX;
}

async function writePairs(name: string, vocabulary: Vocabulary, file: StagedFile): Promise<void> {
  let opening = '[\n';
  for await (const entries of entriesOf(vocabulary, PIECE_BYTES)) {
    const pairs = keysOf(entries).map((key, at) => {
      if (isUtf8(key))
        return `[${JSON.stringify(key.toString())},${entries.counts[at] === NO_COUNT ? 'null' : entries.counts[at]}]`;
      throw new SerrateError(
        'BAD_DATA',
        `feature "${name}" has a key that is not UTF-8, which JSON cannot hold. Use save.`,
      );
    });
    await file.write(Buffer.from(opening + pairs.join(',\n')));
    opening = ',\n';
  }
  await file.write(Buffer.from(vocabulary.keys === 0 ? '[]\n' : '\n]\n'));
}

/** The kept keys in order, so that importing a file gives the same ids. */
export async function writeValueCounts(encoder: Encoder, path: string, overwrite = false): Promise<void> {
  const model = modelOf(encoder);
  return holding(model, async () => {
    const folder = await (await storageOf(path)).createFolder(path, {
      overwrite,
      owns: (name) => name.endsWith(SUFFIX),
    });
    await completing(folder, async () => {
      for (const [name, vocabulary] of model.vocabularies) {
        await completing(await folder.createFile(fileNameOf(name)), (file) => writePairs(name, vocabulary, file));
      }
    });
  });
}
