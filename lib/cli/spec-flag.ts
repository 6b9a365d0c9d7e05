import { readFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, posix } from 'node:path';
import { type JSONVisitor, printParseErrorCode, visit } from 'jsonc-parser';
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

export function isRelativePath(value: unknown): value is string {
  return typeof value === 'string' && !['', '-'].includes(value) && !isAbsolute(value) && !value.includes('://');
}

/** Changes each relative path of a spec that has not been validated yet. */
export function mapSpecPaths(spec: unknown, change: (path: string) => string): void {
  const at = (holder: unknown, key: string): unknown => Object(holder)[key];
  const rebased = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(rebased) : isRelativePath(value) ? change(value) : value;
  const rebaseKey = (holder: unknown, key: string): void => {
    if (at(holder, key) !== undefined) Object(holder)[key] = rebased(at(holder, key));
  };
  const features = at(spec, 'features');
  for (const feature of Array.isArray(features) ? features : []) rebaseKey(at(feature, 'ids'), 'file');
  const joins = at(spec, 'joins');
  for (const join of Array.isArray(joins) ? joins : []) rebaseKey(join, 'source');
  const sampler = at(spec, 'sampler');
  const tables = [
    [sampler, 'items'],
    [sampler, 'tree'],
    [sampler, 'positives'],
    [at(sampler, 'hard'), 'edges'],
  ] as const;
  for (const [holder, key] of tables) {
    rebaseKey(holder, key);
    rebaseKey(at(holder, key), 'source');
  }
  rebaseKey(at(sampler, 'tree'), 'edges');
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

/** Parses the text again for the line and column, which JSON.parse does not always give. */
function refuseSyntax(text: string, file: string, cause: unknown): never {
  const onError: JSONVisitor['onError'] = (code, _offset, _length, line, character) => {
    const problem = printParseErrorCode(code)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    const message = `the spec is not JSON at column ${character + 1}: ${problem}. Correct it.`;
    throw new SerrateError('BAD_SPEC', message, { file, line: line + 1 }, { cause });
  };
  visit(text, { onError }, { disallowComments: true });
  throw new SerrateError('BAD_SPEC', `the spec is not JSON: ${cause}. Correct it.`, { file }, { cause });
}

export async function readSpec(name: string): Promise<Spec> {
  if (Object.hasOwn(presets, name)) return presets[name as keyof typeof presets]();
  const text = (await readText(name)).replace(/^\uFEFF/, '');
  let spec: Spec;
  try {
    spec = JSON.parse(text);
  } catch (cause) {
    refuseSyntax(text, name, cause);
  }
  mapSpecPaths(spec, (path) => beside(name, path));
  return spec;
}
