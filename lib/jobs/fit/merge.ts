import { availableParallelism } from 'node:os';
import { z } from 'zod';
import { addon } from '../../addon/addon.ts';
import type { Tally } from '../../addon/fit.ts';
import type { Handle } from '../../addon/handles.ts';
import { mapFewAtOnce } from '../../core/few-at-once.ts';
import { readOptions, validate } from '../../core/validation.ts';
import type { Feature } from '../../spec/schema.ts';
import { findInFolder } from '../../storage/manifest.ts';
import { checkDevice } from '../encoder/devices.ts';
import { type Encoder, encoderOver } from '../encoder/encoder.ts';
import { Runtime } from '../encoder/runtime.ts';
import { type MergeOptions, schemas } from '../options.ts';
import { addStoredSums } from '../store/statistic-file.ts';
import { readModelFiles, readStoredSpec } from '../store/stored-model.ts';
import { readEntries } from '../store/vocabulary-file.ts';
import { sum } from '../sum.ts';
import { inherit } from './extend.ts';
import { type FoundPart, findParts } from './find-parts.ts';
import { finishFit } from './finish.ts';
import { fitJobOf, tallyItems } from './job.ts';
import { restoreTally } from './partial.ts';
import { countOptions } from './tally.ts';

const pathsSchema = z.union(
  [z.string().min(1), z.array(z.string().min(1)).min(1)],
  'must be a path, or a list of them',
);

/** Reads as many files at once as there are threads. When it settles, none is being read. */
async function addCounts(fit: Handle<'fit'>, parts: FoundPart[], threads: number, signal?: AbortSignal): Promise<void> {
  const files = parts.flatMap((part) => part.counts.map((counts, number) => ({ ...part, ...counts, number })));
  const add = async ({ storage, path, file, sha256, number }: (typeof files)[number]): Promise<void> =>
    readEntries(await findInFolder(storage, path, file), sha256, (entries) => {
      signal?.throwIfAborted();
      return addon().addCounts(fit, number, entries);
    });
  await mapFewAtOnce(files, add, threads);
}

/** The encoder that one fit of the whole source gives, from the parts that `fitShard` wrote. */
export async function merge(parts: string | readonly string[], options?: MergeOptions): Promise<Encoder> {
  const paths = [validate(pathsSchema, parts, 'BAD_OPTION', 'parts')].flat();
  const settings = readOptions(schemas.merge, options);
  const { threads = availableParallelism(), signal } = settings;
  checkDevice(settings.device);
  signal?.throwIfAborted();
  const found = await findParts(paths);
  const [first] = found;
  const spec = readStoredSpec(first.spec, first.path);
  const job = fitJobOf(await readModelFiles(spec, first, first, { threads }), first.absent, inherit(spec, undefined), {
    ...settings,
    where: first.where,
  });

  const tallies = spec.features.flatMap((feature, at): [Feature, Tally[]][] =>
    first.tallies[at] === null ? [] : [[feature, found.flatMap((part) => part.tallies[at] ?? []).map(restoreTally)]],
  );
  const fit = addon().newFit(countOptions(first.counts.length, threads, job.settings.memoryLimit));
  try {
    await addCounts(fit, found, threads, signal);
    for (const part of found) await addStoredSums(job.sums, spec, part, signal);
    const values = first.counts.map((_, number) => sum(found, ({ counts }) => counts[number].values));
    const counted = {
      fit,
      values,
      unmatched: [...new Set(found.flatMap((part) => part.unmatched))].filter((key) =>
        found.every((part) => part.rows === 0 || part.unmatched.includes(key)),
      ),
      tallies: new Map(tallies),
      rows: sum(found, ({ rows }) => rows),
      badRows: sum(found, ({ badRows }) => badRows),
    };
    return encoderOver(new Runtime(await finishFit(job, counted, await tallyItems(job), first.path), settings));
  } finally {
    addon().drop(fit);
    job.sums.drop();
  }
}
