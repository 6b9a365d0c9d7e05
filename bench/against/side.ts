import { cp, mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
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

function sideOf(name: string, commandOf: (script: string) => Command, settings: Settings): Side {
  return {
    prepare: (caseName) =>
      answerOf(commandOf('against/prepare-child'), { case: caseName, settings }, `${name} cannot prepare it`),
    measure: (request) =>
      answerOf(commandOf('harness/child'), { ...request, settings }, `${name} cannot run "${request.entrant}"`),
  };
}

export function thisSide(settings: Settings): Side {
  return sideOf('this tree', nodeCommand, settings);
}

/** Lends `use` the other side: a copy of the benchmark inside that build's package, where `serrate` means that build. */
export async function withOtherSide<T>(build: Build, settings: Settings, use: (side: Side) => Promise<T>): Promise<T> {
  const copy = await mkdtemp(join(build.folder, 'benchmark-'));
  try {
    for (const name of BENCHMARK_FOLDERS) await cp(join(PACKAGE_ROOT, name), join(copy, name), { recursive: true });
    const scratch = join(settings.scratch, build.commit);
    await mkdir(scratch, { recursive: true });
    const commandOf = (script: string) => ({ ...nodeCommand(script, copy), env: ownAddonEnvironment() });
    return await use(sideOf(build.ref, commandOf, { ...settings, scratch }));
  } finally {
    await rm(copy, { recursive: true, force: true });
  }
}
