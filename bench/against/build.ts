import { spawnSync } from 'node:child_process';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cached } from '../harness/cache.ts';
import { OUT_FOLDER, PACKAGE_ROOT } from '../settings.ts';

export interface Build {
  /** As the user gave it. */
  ref: string;
  commit: string;
  folder: string;
}

const BUILDS_FOLDER = join(OUT_FOLDER, 'against');

/** For the other commit's processes, which must load the addon of their own build. */
export function ownAddonEnvironment(): NodeJS.ProcessEnv {
  const { SERRATE_ADDON: _addon, ...others } = process.env;
  return others;
}

function commitOf(ref: string): string {
  const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`];
  const { status, stdout, stderr, error } = spawnSync('git', args, { cwd: PACKAGE_ROOT, encoding: 'utf8' });
  if (status === 0) return stdout.trim();
  const trouble = error?.message ?? stderr.trim();
  if (trouble) throw new Error(`--against needs git and a clone of Serrate: ${trouble}`);
  throw new Error(
    `--against ${ref} names no commit. Give a branch, tag or hash that this clone has, or fetch it first.`,
  );
}

/** Unpacks the commit and builds it by its own scripts, once. The clone is only read. */
export async function buildCommit(ref: string): Promise<Build> {
  const commit = commitOf(ref);
  const folder = await cached(join(BUILDS_FOLDER, commit), async (draft) => {
    function run(program: string, args: string[], cwd = draft): void {
      // With paths made relative, ccache can reuse the objects of other trees.
      const env = { ...ownAddonEnvironment(), CCACHE_BASEDIR: draft };
      const { status } = spawnSync(program, args, { cwd, env, stdio: ['ignore', process.stderr, 'inherit'] });
      if (status !== 0)
        throw new Error(`${ref} does not build: "${program} ${args.join(' ')}" failed, as shown above.`);
    }

    console.error(`Building ${ref}`);
    await mkdir(draft, { recursive: true });
    const archive = join(draft, 'commit.tar');
    run('git', ['archive', '--output', archive, commit], PACKAGE_ROOT);
    run('tar', ['-xf', archive]);
    await rm(archive);
    run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
    run('npm', ['run', '--silent', 'build']);
  });
  return { ref, commit, folder };
}
