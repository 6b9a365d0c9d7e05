// The main job from end to end, by the commands that a user would type.
import { run } from './run.mjs';

const SAMPLE = 'out/demo/sample.tsv';
const ENCODER = 'out/demo/criteo.encoder';

for (const command of [
  ['sample', '--rows', '1000000', '--out', SAMPLE, '--overwrite'],
  ['fit', SAMPLE, '--spec', 'criteo', '--out', ENCODER, '--overwrite'],
  ['encode', SAMPLE, '--encoder', ENCODER, '--format', 'none'],
]) {
  console.log(`\n$ npx serrate ${command.join(' ')}`);
  run(process.execPath, ['bin/serrate.js', ...command]);
}
