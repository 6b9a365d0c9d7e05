// Preloaded into the training server. It holds training still at a known place: the checkpoint that HELD_CHECKPOINT
// numbers is written aside, but not renamed until SIGTERM comes.
import { once } from 'node:events';
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { basename } from 'node:path';

const { rename } = fs;
let checkpoints = 0;

fs.rename = async (from, to) => {
  if (basename(to) === 'checkpoint' && ++checkpoints === Number(process.env.HELD_CHECKPOINT)) {
    const terminated = once(process, 'SIGTERM');
    console.log('Held.');
    await terminated;
  }
  return rename(from, to);
};
syncBuiltinESMExports();
