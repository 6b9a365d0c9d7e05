// npm's install script: builds the addon from source where the package has none that loads.
import { spawnSync } from 'node:child_process';
import { IS_CLONE, ROOT, run } from './run.mjs';

/**
 * Tried in a child, as loading a library that was made for another system can end the process.
 * @returns {boolean}
 */
function addonLoads() {
  const probe = "require('./dist/addon/addon.js').addon()";
  return spawnSync(process.execPath, ['--eval', probe], { cwd: ROOT, stdio: 'ignore' }).status === 0;
}

// A clone is built by `npm run build`. That includes the passing one which npm makes of a git URL.
if (!IS_CLONE && !addonLoads()) {
  console.error('Serrate has no prebuilt addon that loads here, so it builds one. That takes a few minutes.');
  run(process.execPath, ['scripts/build.mjs']);
}
