// Checks the layers of native/, or of the folder that the argument names. biome.jsonc has those of lib/.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, stop } from './run.mjs';

/** A folder includes only from itself and from layers to its right. */
const ORDER = 'binding | pipeline | backend | graph | sampling | fit, table | ops | formats | io | core';
const LAYER_OF = new Map(ORDER.split(' | ').flatMap((layer, at) => layer.split(', ').map((folder) => [folder, at])));
const NODE_HEADER = /(^|\/)(napi|node|js_native_api|v8|uv)([-_]\w+)*\.h$/;
const BACKENDS = /^backend\/(cpu|gpu)\//;
/** The definition of an executor or of a subclass of Backend. */
const BACKEND_CLASS = /\b(?:class|struct) (\w+Executor(?=( final)?\s*[:{])|\w+(?=( final)?\s*:[^;{()]*\bBackend\b))/g;
const BACKEND_CLASS_NAME = /^(Cpu|Gpu)(Executor|Backend)$/;

/**
 * @param {string} path Within native/.
 * @param {string} text
 * @returns {Generator<string>}
 */
function* problemsOf(path, text) {
  const [folder] = path.split('/');
  const layer = LAYER_OF.get(folder);
  if (layer === undefined)
    return yield 'is in no layer. Move it, or give its folder a place in scripts/native-layers.mjs.';
  for (const [, quote, header] of text.matchAll(/^\s*#\s*include\s*(["<])([^">]+)/gm)) {
    const [other] = header.split('/');
    const isOurs = quote === '"' || LAYER_OF.has(other);
    const isAllowed = !header.includes('..') && (other === folder || (LAYER_OF.get(other) ?? -1) > layer);
    if (isOurs && !isAllowed)
      yield `includes ${header}. Name a header from native/, in ${folder}/ or a layer below it.`;
    if (!isOurs && NODE_HEADER.test(header) && folder !== 'binding')
      yield `includes ${header}, which only binding/ may.`;
  }
  if (/^backend\/.+\//.test(path) && !BACKENDS.test(path))
    yield 'is in a third backend. There are cpu/ and gpu/ alone.';
  for (const [, name] of text.matchAll(BACKEND_CLASS)) {
    if (!BACKENDS.test(path) || !BACKEND_CLASS_NAME.test(name))
      yield `defines ${name}. Use the executor of backend/cpu or backend/gpu.`;
  }
}

const native = process.argv[2] ?? join(ROOT, 'native');
const problems = readdirSync(native, { recursive: true, encoding: 'utf8' })
  .filter((path) => /\.(c|h|inc|inl)\w*$/.test(path))
  .flatMap((path) =>
    [...problemsOf(path, readFileSync(join(native, path), 'utf8'))].map((own) => `native/${path} ${own}`),
  );
if (problems.length > 0) stop(`${problems.join('\n')}\nThe layers are: ${ORDER}`);
