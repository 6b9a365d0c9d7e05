import { addon } from '../../addon/addon.ts';
import { rethrowing } from '../../addon/errors.ts';
import type { Vocabulary } from '../../plan/model.ts';
import { completing } from '../../storage/contents.ts';
import { type StagedFile, storageOf } from '../../storage/storage.ts';
import { type Encoder, modelOf } from '../encoder/encoder.ts';
import { retainModel } from '../encoder/ref-count.ts';

const SUFFIX = '-value_counts.json';
/** Large enough that the cost of a write call vanishes. */
const CHUNK_BYTES = 1 << 20;

/** A name that is safe in a path: anything odd is written as in a URL. */
function fileNameOf(feature: string): string {
  const escaped = (text: string): string => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
  return feature.replace(/^\.|[^\p{L}\p{N}_. -]/gu, escaped) + SUFFIX;
}

async function writePairs(name: string, { handle, keys }: Vocabulary, file: StagedFile): Promise<void> {
  let written = 0;
  do {
    const { bytes, end } = await addon().readValueCounts(handle, written, CHUNK_BYTES, name).catch(rethrowing());
    await file.write(bytes);
    written = end;
  } while (written < keys);
}

/** The kept keys in order, so that importing a file gives the same ids. */
export async function writeValueCounts(encoder: Encoder, path: string, overwrite = false): Promise<void> {
  const model = modelOf(encoder);
  return retainModel(model, async () => {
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
