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
