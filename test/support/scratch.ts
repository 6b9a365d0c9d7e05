// Temporary files, removed when the process exits.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'serrate-test-')));
process.on('exit', () => rmSync(root, { recursive: true, force: true }));
// The product's cache of row counts, for this process and its children.
process.env.XDG_CACHE_HOME = join(root, 'cache');

/** A new folder that holds `files` (relative path → content). */
export function scratchFolder(files = {}) {
  const folder = mkdtempSync(join(root, 'case-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** A path that does not exist yet, in a new, empty folder. */
export function scratchPath(name) {
  return join(scratchFolder(), name);
}

export function scratchFile(name, content) {
  return join(scratchFolder({ [name]: content }), name);
}

/** Name → bytes, for each file directly in `folder`. */
export function contentsOf(folder) {
  return Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]));
}
