import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SerrateError } from '../error.ts';
import type { Addon } from './calls.ts';

/** Where CMake and node-gyp put the addon. */
const BUILDS = ['../../out/release/serrate.node', '../../build/Release/serrate.node'];

let loaded: Addon | undefined;

export function addonPath(): string | undefined {
  if (process.env.SERRATE_ADDON) return resolve(process.env.SERRATE_ADDON);
  return BUILDS.map((path) => fileURLToPath(new URL(path, import.meta.url))).find(existsSync);
}

/** Loads the addon on first use, so that importing the package never fails. */
export function addon(): Addon {
  if (loaded !== undefined) return loaded;
  const path = addonPath();
  const cure = `Run "npm run build" in ${fileURLToPath(new URL('../..', import.meta.url))}`;
  if (path === undefined) throw new SerrateError('DEVICE', `Serrate's native addon is not built. ${cure}`);
  try {
    loaded = createRequire(import.meta.url)(path) as Addon;
    return loaded;
  } catch (cause) {
    const reason = (cause as Error).message.split('\n')[0];
    throw new SerrateError('DEVICE', `the native addon does not load (${reason}). ${cure}`, { file: path }, { cause });
  }
}
