import { vocabularyOwners } from '../spec/features.ts';
import { completing } from '../storage/contents.ts';
import { storageOf } from '../storage/storage.ts';
import { isEncoderFile, MANIFEST, type StoredVocabulary, writeManifest } from './manifest.ts';
import { type Model, vocabularyOf } from './model.ts';
import { writeVocabulary } from './vocabulary-file.ts';

export async function saveModel(model: Model, path: string, overwrite: boolean): Promise<void> {
  const folder = await (await storageOf(path)).createFolder(path, { overwrite, owns: isEncoderFile });
  await completing(folder, async () => {
    const stored: StoredVocabulary[] = [];
    for (const [number, owner] of vocabularyOwners(model.spec).entries()) {
      const vocabulary = vocabularyOf(model, owner);
      const file = `vocabulary-${number}.arrow`;
      const sha256 = await completing(await folder.createFile(file), (output) => writeVocabulary(vocabulary, output));
      stored.push({ feature: owner.name, file, keys: vocabulary.keys, counted: vocabulary.counted, sha256 });
    }
    // Last, so that a folder with a manifest is whole.
    await completing(await folder.createFile(MANIFEST), (output) => output.write(writeManifest(model, stored)));
  });
}
