// Memory that another addon made, such as what the LZ4 codec gives, is detached and freed when its thread ends.
import { CompressionType, compressionRegistry, RecordBatchFileWriter, tableFromArrays } from 'apache-arrow';
import { compressFrameSync } from 'lz4-napi';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runScript } from '../support/processes.ts';
import { scratchFile } from '../support/scratch.ts';

/** The allocator gives a buffer of over 32 MiB back to the system, so that reading it once freed is a crash. */
const ROWS = 9_000_000;
const DISTINCT = 1000;

const lz4 = (bytes) => compressFrameSync(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength));
compressionRegistry.set(CompressionType.LZ4_FRAME, { encode: lz4 });

const x = new Int32Array(ROWS).map((_, row) => row % DISTINCT);
const writer = new RecordBatchFileWriter({ compressionType: CompressionType.LZ4_FRAME });
const args = {
  feather: scratchFile('x.feather', writer.writeAll(tableFromArrays({ x })).toUint8Array(true)),
  column: scratchFile('x.lz4', lz4(x)),
  spec: { features: [{ name: 'x', kind: 'sparse' }] },
};

const SETUP = `
  const { readFileSync } = await import('node:fs');
  const { tableFromArrays } = await import('apache-arrow');
  const { decompressFrameSync } = await import('lz4-napi');
  const { fit } = await import('serrate');
  globalThis.bytes = decompressFrameSync(readFileSync(args.column));
  const table = tableFromArrays({ x: new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4) });
`;

test('the process exits after reading an LZ4 Feather file', () => {
  const script = `
    import { fit } from 'serrate';
    const encoder = await fit(args.spec, args.feather);
    globalThis.batches = encoder.batches(args.feather)[Symbol.asyncIterator]();
    console.log(encoder.tableSizes.x, (await batches.next()).done);
  `;
  assert.is(runScript(script, { args }), `${DISTINCT + 2} false`);
});

test("the process exits after reading a table in another addon's memory", () => {
  const script = `${SETUP} console.log((await fit(args.spec, table)).tableSizes.x);`;
  assert.is(runScript(script, { args }), `${DISTINCT + 2}`);
});

test("a worker may be terminated while its threads read another addon's memory", () => {
  // The addon is loaded before that memory is made, as it is for a Feather file.
  const worker = `
    import('node:worker_threads').then(async ({ parentPort, workerData: args }) => {
      (await import('serrate')).doctor();
      ${SETUP}
      async function* tables() {
        yield table;
        parentPort.postMessage('pushed');
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
      }
      const features = Array.from({ length: 30 }, (_, at) => ({ name: 'f' + at, column: 'x', kind: 'sparse' }));
      await fit({ features }, tables());
    });
  `;
  const script = `
    import { once } from 'node:events';
    import { Worker } from 'node:worker_threads';
    const worker = new Worker(args.worker, { eval: true, workerData: args, execArgv: [] });
    const [message] = await once(worker, 'message');
    await worker.terminate();
    console.log(message);
  `;
  assert.is(runScript(script, { args: { ...args, worker } }), 'pushed');
});

test.run();
