// Runs the tests in test/install, which pack this clone and install it. The arguments choose files.
import { run } from './run.mjs';
import { provideToolchain } from './toolchain.mjs';

// Tests get an empty cache folder, so they are told where the toolchain is.
process.env.SERRATE_TOOLCHAIN_ENV = provideToolchain();
run(process.execPath, ['--import', 'tsx', 'test/run.ts', '--install', ...process.argv.slice(2)]);
