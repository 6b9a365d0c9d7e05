import { availableParallelism } from 'node:os';
import { addon } from '../../addon/addon.ts';
import { rethrowing } from '../../addon/errors.ts';
import type { Handle } from '../../addon/handles.ts';
import type { Entries } from '../../addon/vocabularies.ts';
import { readOptions } from '../../core/validation.ts';
import type { Model } from '../../plan/model.ts';
import { closeParts } from '../../sources/source.ts';
import { withoutImplied } from '../../spec/edge-features.ts';
import { sourcesOfSpec } from '../../spec/named-sources.ts';
import { resolveWithTables } from '../../spec/resolve.ts';
import type { Spec } from '../../spec/schema.ts';
import type { Source } from '../../spec/source.ts';
import { completing } from '../../storage/contents.ts';
import { writeManifest } from '../../storage/manifest.ts';
import { refuseInputAsOutput } from '../../storage/overlap.ts';
import { type StagedFolder, storageOf } from '../../storage/storage.ts';
import { type FitShardOptions, schemas } from '../options.ts';
import { BATCH_BYTES } from '../store/checksummed-file.ts';
import { writeStatistics } from '../store/statistic-file.ts';
import { writeModelFiles } from '../store/stored-model.ts';
import { writeEntries } from '../store/vocabulary-file.ts';
import { digestJoinedColumn, dropJoins, unmatchedJoins } from '../table/joins.ts';
import { inherit } from './extend.ts';
import { openFitJob, tallyInput } from './job.ts';
import { dropStatistics } from './key-sums.ts';
import { isPartialFile, PARTIAL_FORMAT, type PartialFit, storeTally } from './partial.ts';
import { shareOf } from './share.ts';
import { digestContents, digestSource } from './source-digests.ts';
import type { FitCounts } from './tally.ts';

async function* countsOf(
  fit: Handle<'fit'>,
  number: number,
  parts: number,
  signal?: AbortSignal,
): AsyncIterable<Entries> {
  for (let part = 0; part < parts; part++) {
    signal?.throwIfAborted();
    yield* await addon().readCounts(fit, number, part, BATCH_BYTES).catch(rethrowing());
  }
}

async function writeCounts(
  { fit, values }: FitCounts,
  folder: StagedFolder,
  signal?: AbortSignal,
): Promise<PartialFit['counts']> {
  const counts: PartialFit['counts'] = [];
  for (const [number, parts] of (await addon().settleCounts(fit).catch(rethrowing())).entries()) {
    const file = `counts-${number}.arrow`;
    const entries = countsOf(fit, number, parts, signal);
    const sha256 = await completing(await folder.createFile(file), (output) => writeEntries(entries, output, 'counts'));
    counts.push({ file, values: values[number], sha256 });
  }
  return counts;
}

/** Counts one share of a source, and writes a part for `merge`. Every shard is given the same spec and whole source. */
export async function fitShard(
  spec: Spec,
  source: Source,
  options: FitShardOptions,
): Promise<{ rows: number; badRows: number }> {
  const given = resolveWithTables(spec);
  const settings = readOptions(schemas.fitShard, options);
  const { shard, out, overwrite, signal, index, threads = availableParallelism() } = settings;
  signal?.throwIfAborted();
  await refuseInputAsOutput(out, [source, ...sourcesOfSpec(spec)]);
  const folder = await (await storageOf(out)).createFolder(out, { overwrite, owns: isPartialFile });
  return completing(folder, async () => {
    const { job, parts } = await openFitJob(given, source, inherit(given.spec, undefined), settings, shard.count);
    let counted: FitCounts | undefined;
    let statistics: Model['statistics'];
    try {
      const { draft, absent } = job;
      const share = await shareOf(parts, shard, { index, threads, signal });
      const contents = await digestContents(parts, signal);
      counted = await tallyInput(job, parts, share);
      const { rows, badRows, unmatched, tallies } = counted;
      statistics = await job.sums.finish();
      await writeManifest(folder, PARTIAL_FORMAT, {
        spec: withoutImplied(draft.spec),
        shard,
        source: digestSource(parts, { ...draft.spec.input, ...settings.input, onBadRow: settings.onBadRow }),
        contents,
        where: settings.where,
        joinDigests: draft.joins?.map((join) => join.raw.names.map((_, column) => digestJoinedColumn(join, column))),
        absent,
        rows,
        badRows,
        unmatched: [...unmatched, ...unmatchedJoins(draft)],
        tallies: draft.spec.features
          .map((feature) => tallies.get(feature)?.[0])
          .map((tally) => (tally ? storeTally(tally) : null)),
        counts: await writeCounts(counted, folder, signal),
        statistics: await writeStatistics(statistics, folder),
        // One copy is enough, and then the merge needs nothing but the parts.
        ...(shard.index === 0 ? await writeModelFiles(draft, folder, threads) : { vocabularies: [] }),
      });
      return { rows, badRows };
    } finally {
      if (counted !== undefined) addon().drop(counted.fit);
      dropJoins(job.draft);
      job.sums.drop();
      dropStatistics(statistics);
      await closeParts(parts);
    }
  });
}
