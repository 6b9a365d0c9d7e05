import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The oldest first. `sha256` is that of all the folder's names and bytes. */
export const VERSIONS = [
  { name: 'version-1', sha256: '81053eb6273b89504aded3dd5d2e797dc10c6a1b4c37b38c138b904bb04918ea' },
  { name: 'version-2', sha256: 'ca2a5d05d1237fe97c91486ddf0a20af990aa0b4317db0bc77b247cdbacf7fd9' },
  { name: 'version-3', sha256: 'c19a17f6003bbd4a00a317b1082d5bd05d3e50345f93f1025f0ca0bc049b8b6a' },
].map((version) => ({
  ...version,
  folder: fileURLToPath(new URL(`../fixtures/${version.name}`, import.meta.url)),
}));

/** Relative to the folder, at any depth, in order. */
export function filesIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => relative(folder, join(parentPath, name))).sort();
}
