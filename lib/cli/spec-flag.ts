import { readFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, posix } from 'node:path';
import { presets, SerrateError, type Spec } from '../index.ts';
import { readBytes } from '../storage/contents.ts';
import { storageOf } from '../storage/storage.ts';

export const SPEC_HELP = `a spec file, or a preset: ${Object.keys(presets).join(', ')}`;

/** The scheme and bucket of a URL. */
const URL_ROOT = /^[^/]+:\/\/[^/]*/;

function beside(specPath: string, relativePath: string): string {
  const root = URL_ROOT.exec(specPath)?.[0];
  if (root === undefined) return join(dirname(specPath), relativePath);
  return root + posix.join(posix.dirname(specPath.slice(root.length)), relativePath);
}

/** Paths in a spec file are relative to that file. The spec has not been validated yet. */
function rebase(spec: unknown, specPath: string): void {
  const features = (spec as Spec | null)?.features;
  for (const feature of Array.isArray(features) ? features : []) {
    const ids = (feature as { ids?: { file?: unknown } } | null)?.ids;
    if (typeof ids?.file === 'string' && !isAbsolute(ids.file) && !ids.file.includes('://'))
      ids.file = beside(specPath, ids.file);
  }
}

async function readText(path: string): Promise<string> {
  const refuse = (reason: string, cause?: unknown): never => {
    const message = `cannot read it (${reason}). --spec takes ${SPEC_HELP}.`;
    throw new SerrateError('BAD_OPTION', message, { file: path }, { cause });
  };
  if (!URL_ROOT.test(path)) return readFile(path, 'utf8').catch((cause) => refuse(cause.code, cause));
  const file = await (await storageOf(path)).find(path);
  return file === undefined ? refuse('there is no such file') : (await readBytes(file)).toString();
}

export async function readSpec(name: string): Promise<Spec> {
  if (Object.hasOwn(presets, name)) return presets[name as keyof typeof presets]();
  const text = await readText(name);
  try {
    const spec = JSON.parse(text.replace(/^\uFEFF/, ''));
    rebase(spec, name);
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
