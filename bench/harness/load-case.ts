import { extname } from 'node:path';
import type { Case } from '../case.ts';
import { useTestAddonIfSimulating } from './test-addon.ts';

/** Imports one case alone, so that an older build runs it even if it lacks what other cases import. */
export async function loadCase(name: string): Promise<Case> {
  useTestAddonIfSimulating();
  const exported: Record<string, Case> = await import(`../cases/${name}${extname(import.meta.url)}`);
  const found = Object.values(exported).find((each) => each.name === name);
  if (!found) throw new Error(`The file of the case ${name} does not export it.`);
  return found;
}
