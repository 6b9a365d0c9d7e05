import { delimiter, join } from 'node:path';
import { provideEnvironment } from './conda.mjs';

export const TOOL_PREFIX = 'x86_64-conda-linux-gnu-';

/** @returns {string} The folder of the prebuilt addon's compiler. */
export function provideToolchain() {
  return provideEnvironment({
    name: 'toolchain',
    recipe: 'scripts/toolchain.yml',
    variable: 'SERRATE_TOOLCHAIN_ENV',
    programs: [`${TOOL_PREFIX}g++`, `${TOOL_PREFIX}strip`],
  });
}

/**
 * Puts conda-forge's nvcc first on the PATH of this process and of those that it starts.
 * @returns {string} Its folder.
 */
export function useNvcc() {
  const folder = provideEnvironment({
    name: 'nvcc',
    recipe: 'scripts/nvcc.yml',
    variable: 'SERRATE_NVCC_ENV',
    programs: ['nvcc'],
  });
  process.env.PATH = `${join(folder, 'bin')}${delimiter}${process.env.PATH}`;
  return folder;
}

/** @returns {string} The folder that holds compute-sanitizer and its libraries, which works from anywhere. */
export function provideSanitizer() {
  const folder = provideEnvironment({
    name: 'sanitizer',
    recipe: 'scripts/sanitizer.yml',
    variable: 'SERRATE_SANITIZER_ENV',
    programs: ['compute-sanitizer'],
  });
  return join(folder, 'compute-sanitizer');
}
