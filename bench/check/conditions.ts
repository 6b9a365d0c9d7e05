import { readFileSync } from 'node:fs';
import { doctor } from 'serrate';

/** What must be alike for two counts to be compared. */
export type Conditions = Record<'platform' | 'instructionSet' | 'compiler', string>;

/** Compilers sign what they build. The libraries that are linked in add the signatures of GCCs, but of older ones. */
export function compilerOf(binary: string): string {
  const clang = /clang version (\d+\.\d+)/.exec(binary);
  if (clang) return `Clang ${clang[1]}`;
  const versions = [...binary.matchAll(/GCC: \([^)\0]*\) (\d+\.\d+)/g)].map(([, version]) => version);
  if (versions.length === 0)
    throw new Error('The addon does not name its compiler. Build it with GCC or Clang on Linux.');
  return `GCC ${versions.sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))[0]}`;
}

/** Of the addon that the package loads. */
export function currentConditions(): Conditions {
  const { addon, platform, instructionSet, problems } = doctor();
  if (addon === null) throw new Error(problems.join('\n'));
  return { platform, instructionSet, compiler: compilerOf(readFileSync(addon, 'latin1')) };
}
