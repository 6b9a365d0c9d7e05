import type { Model } from '../../plan/model.ts';
import { withoutImplied } from '../../spec/edge-features.ts';
import { completing } from '../../storage/contents.ts';
import { writeManifest } from '../../storage/manifest.ts';
import { type StagedFolder, storageOf } from '../../storage/storage.ts';
import { retainModel } from '../encoder/ref-count.ts';
import { ENCODER_FORMAT, isEncoderFile } from './manifest.ts';
import { writeStatistics } from './statistic-file.ts';
import { writeModelFiles } from './stored-model.ts';

export async function writeModel(model: Model, folder: StagedFolder, threads: number): Promise<void> {
  const files = {
    ...(await writeModelFiles(model, folder, threads)),
    statistics: await writeStatistics(model.statistics, folder),
  };
  await writeManifest(folder, ENCODER_FORMAT, { spec: withoutImplied(model.spec), fitted: model.fitted, ...files });
}

export async function stageEncoderFolder(path: string, overwrite: boolean): Promise<StagedFolder> {
  return (await storageOf(path)).createFolder(path, { overwrite, owns: isEncoderFile });
}

export function saveModel(model: Model, path: string, overwrite: boolean, threads: number): Promise<void> {
  return retainModel(model, async () =>
    completing(await stageEncoderFolder(path, overwrite), (folder) => writeModel(model, folder, threads)),
  );
}
