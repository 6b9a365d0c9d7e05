import { availableParallelism } from 'node:os';
import { SerrateError } from '../../core/error.ts';
import { readOptions } from '../../core/validation.ts';
import type { Model } from '../../plan/model.ts';
import { countPowerOf, needsStatistics, vocabularyOwners } from '../../spec/features.ts';
import type { ResolvedSpec } from '../../spec/schema.ts';
import { damaged, MANIFEST, readManifest } from '../../storage/manifest.ts';
import { storageOf } from '../../storage/storage.ts';
import { checkDevice } from '../encoder/devices.ts';
import { type Encoder, warmEncoderOver } from '../encoder/encoder.ts';
import { Runtime } from '../encoder/runtime.ts';
import { KeySums } from '../fit/key-sums.ts';
import { type EncoderOptions, schemas } from '../options.ts';
import { prepareSampling } from '../table/prepare-sampling.ts';
import type { Folder } from '../table/stored-table.ts';
import { ENCODER_FORMAT, type Manifest } from './manifest.ts';
import { addStoredSums } from './statistic-file.ts';
import { readModelFiles, readStoredSpec } from './stored-model.ts';

function isComplete(spec: ResolvedSpec, { fitted, vocabularies, sampler }: Manifest): boolean {
  return (
    vocabularyOwners(spec).every(({ name }) => vocabularies.some(({ feature }) => feature === name)) &&
    (fitted ? fitted.features.length === spec.features.length : !spec.features.some(needsStatistics)) &&
    (spec.sampler === undefined || sampler !== undefined) &&
    (countPowerOf(spec) === undefined || sampler?.popularity !== undefined)
  );
}

async function readStatistics(
  spec: ResolvedSpec,
  folder: Folder & Manifest,
  threads: number,
): Promise<Model['statistics']> {
  const sums = new KeySums(spec, { threads });
  try {
    await addStoredSums(sums, spec, folder);
    return await sums.finish();
  } finally {
    sums.drop();
  }
}

/** Opens a folder that `save` wrote. */
export async function loadEncoder(path: string, options?: EncoderOptions): Promise<Encoder> {
  const settings = readOptions(schemas.encoder, options);
  const { threads = availableParallelism() } = settings;
  const storage = await storageOf(path);
  checkDevice(settings.device);
  const file = await storage.find(storage.join(path, MANIFEST));
  if (file === undefined) {
    throw new SerrateError('IO', `there is no ${MANIFEST} here. Name a folder that save or "serrate fit" wrote.`, {
      file: path,
    });
  }
  const manifest = await readManifest(file, ENCODER_FORMAT);
  const spec = readStoredSpec(manifest.spec, file.path);
  if (!isComplete(spec, manifest)) throw damaged(file.path, 'this file lacks what its spec needs');
  const model = await readModelFiles(spec, manifest, { storage, path }, { threads, buildsTables: true });
  model.statistics = await readStatistics(spec, { ...manifest, storage, path }, threads);
  return warmEncoderOver(new Runtime(await prepareSampling({ ...model, fitted: manifest.fitted }, threads), settings));
}
