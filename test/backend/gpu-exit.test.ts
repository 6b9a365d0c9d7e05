// The simulated GPU is torn down by an exit handler, as CUDA is, and aborts the process if it is in use by then.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withBlocks } from '../support/environment.ts';
import { CHILD_LIMIT_MS, runScript, serrateCommand } from '../support/processes.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryOrder } from '../support/simulation.ts';
import { denseSpec } from '../support/single-feature.ts';

const file = scratchFile('rows.csv', `x,y\n${'1,2\n'.repeat(2_000_000)}`);
const spec = scratchFile('spec.json', JSON.stringify(denseSpec()));
/** So that threads call the GPU all the time. */
const busily = (action) => withBlocks({ bytes: 1000 }, action);

testEveryOrder('process.exit while threads are on the GPU', async ({ device }) => {
  const script = `
    const { createEncoder } = await import('serrate');
    const encoder = await createEncoder(args.spec, { device: args.device, threads: 4 });
    for await (const batch of encoder.batches(args.file, { batchSize: 100, output: 'device' })) {
      console.log(batch.rows);
      process.exit(0);
    }`;
  assert.is(await busily(() => runScript(script, { args: { file, device, spec: denseSpec() } })), '100');
});

const ENDINGS = [
  ['SIGTERM', 143, (child) => child.kill('SIGTERM') && child.stdout.resume()],
  ['a closed pipe', 141, (child) => child.stdout.destroy()],
];
for (const [name, expected, end] of ENDINGS) {
  testEveryOrder(`${name} ends the command quietly`, ({ device }) =>
    busily(async () => {
      const [program, ...args] = [...serrateCommand, 'encode', file, '--spec', spec, '--device', device];
      const child = spawn(program, [...args, '--threads=4'], { timeout: CHILD_LIMIT_MS, killSignal: 'SIGKILL' });
      child.stdout.once('data', () => end(child));
      const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
      assert.equal([status, stderr], [expected, '']);
    }),
  );
}

test.run();
