import { cp, mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { doctor } from 'serrate';
import { answerOf, type Command, nodeCommand } from '../harness/command.ts';
import type { Measurement, TrialOptions } from '../harness/measure.ts';
import { PACKAGE_ROOT, type Settings } from '../settings.ts';
import { type Build, ownAddonEnvironment } from './build.ts';

/** One build, under this tree's benchmark. Each fits its own encoders, so their stored forms may differ. */
export interface Side {
  prepare(caseName: string): unknown;
  measure(request: Omit<TrialOptions, 'settings'>): Measurement;
}

/** The benchmark takes its generators of data from `lib`. */
const BENCHMARK_FOLDERS = ['bench', 'lib'];

type CommandOf = (script: string) => Command;

function sideOf(name: string, preparing: CommandOf, measuring: CommandOf, settings: Settings): Side {
  return {
    prepare: (caseName) =>
      answerOf(preparing('against/prepare-child'), { case: caseName, settings }, `${name} cannot prepare it`),
    measure: (request) =>
      answerOf(measuring('harness/child'), { ...request, settings }, `${name} cannot run "${request.entrant}"`),
  };
}

export function thisSide(settings: Settings): Side {
  return sideOf('this tree', nodeCommand, nodeCommand, settings);
}

async function copyBenchmark(folder: string): Promise<CommandOf> {
  for (const name of BENCHMARK_FOLDERS) await cp(join(PACKAGE_ROOT, name), join(folder, name), { recursive: true });
  return (script) => ({ ...nodeCommand(script, folder), env: ownAddonEnvironment() });
}

/**
 * Lends `use` the other side: copies of the benchmark inside that build's package, where `serrate` means that build.
 * The generators need this tree's addon. Only the copy that prepares can load it, so it is never timed as the other's.
 */
export async function withOtherSide<T>(build: Build, settings: Settings, use: (side: Side) => Promise<T>): Promise<T> {
  const copies = await mkdtemp(join(build.folder, 'benchmark-'));
  try {
    const preparing = await copyBenchmark(join(copies, 'prepare'));
    const measuring = await copyBenchmark(join(copies, 'measure'));
    const addonFolder = join(copies, 'prepare/out/release');
    await mkdir(addonFolder, { recursive: true });
    await symlink(doctor().addon as string, join(addonFolder, 'serrate.node'));
    const scratch = join(settings.scratch, build.commit);
    await mkdir(scratch, { recursive: true });
    return await use(sideOf(build.ref, preparing, measuring, { ...settings, scratch }));
  } finally {
    await rm(copies, { recursive: true, force: true });
  }
}
