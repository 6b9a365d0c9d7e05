import { readFile } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { presets, SerrateError, type Spec } from '../index.ts';

export const SPEC_HELP = `a spec file, or a preset: ${Object.keys(presets).join(', ')}`;

/** Paths in a spec file are relative to that file. The spec has not been validated yet. */
function rebase(spec: unknown, folder: string): void {
  const features = (spec as Spec | null)?.features;
  for (const feature of Array.isArray(features) ? features : []) {
    const ids = (feature as { ids?: { file?: unknown } } | null)?.ids;
    if (typeof ids?.file === 'string' && !isAbsolute(ids.file) && !ids.file.includes('://'))
      ids.file = join(folder, ids.file);
  }
}

export async function readSpec(name: string): Promise<Spec> {
  if (Object.hasOwn(presets, name)) return presets[name as keyof typeof presets]();
  const text = await readFile(name, 'utf8').catch((cause) => {
    throw new SerrateError(
      'BAD_OPTION',
      `cannot read it (${cause.code}). --spec takes ${SPEC_HELP}.`,
      { file: name },
      { cause },
    );
  });
  try {
    const spec = JSON.parse(text.replace(/^\uFEFF/, ''));
    rebase(spec, dirname(name));
    return spec;
  } catch (cause) {
    throw new SerrateError(
      'BAD_SPEC',
      `the spec is not JSON: ${(cause as Error).message}. Correct it.`,
      { file: name },
      { cause },
    );
  }
}
