// Runs the tests in test/install, which pack this clone and install it. The arguments choose files.
import { run } from './run.mjs';
import { provideToolchain, useNvcc } from './toolchain.mjs';

// Tests get an empty cache folder, so they are told where the compilers are.
process.env.SERRATE_TOOLCHAIN_ENV = provideToolchain();
process.env.SERRATE_NVCC_ENV = useNvcc();
run(process.execPath, ['--import', 'tsx', 'test/run.ts', '--install', ...process.argv.slice(2)]);
