// Runs the task or the jobs that a message lists. It answers with the task's result, or with null once it is ready to be ended.
import files from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { parentPort, workerData } from 'node:worker_threads';
import { fit } from 'serrate';
import { JOBS, runJobs } from './jobs.mjs';

const { inputs, options } = workerData;
const answer = (result = null) => parentPort.postMessage(result);

/** Only `terminate` ends this wait. The addon's threads go on, and their answers pile up. */
function answerAndStall() {
  answer();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

const runAll = () => runJobs(Object.keys(JOBS), inputs, options);

const TASKS = {
  'one encoding': async () => answer(await JOBS.encoding(inputs, options, () => {})),

  async 'all jobs, for ever'() {
    const first = await runAll();
    for (let running = runAll(), result = first; ; running = runAll()) {
      answer(result);
      result = await running;
    }
  },

  'loading the addon'() {
    const { dlopen } = process;
    process.dlopen = (...args) => {
      answer();
      dlopen(...args);
    };
    // This job opens no file. Node leaks a descriptor that it is still opening when the worker is terminated.
    JOBS.fitting(inputs, options, () => {});
  },

  'opening a temporary file'() {
    files.unlink = answerAndStall;
    syncBuiltinESMExports();
    JOBS.exporting(inputs, options, () => {});
  },

  async 'encoding on its own thread'() {
    const encoder = await fit(inputs.clickSpec, inputs.gzip, options);
    const rows = Array(500).fill({ tags: 'a|b|c' });
    answer();
    while (true) encoder.encodeSync(rows).release();
  },

  async 'being refused'() {
    const encoder = await fit(inputs.clickSpec, inputs.gzip, options);
    const refuse = () => encoder.encode({ price: 'free' }).catch(refuse);
    await Promise.allSettled([encoder.encode({ price: 'free' })]);
    Array.from({ length: 50 }, refuse);
    answer();
  },
};

/** Keeps the jobs that wait, and their files, from the garbage collector. */
const waiting = [];

/** Starts each job when the one before is midway, where that one then waits for good. */
function stallIn([name, ...later]) {
  const startNext = () =>
    new Promise((resume) => {
      waiting.push(resume);
      stallIn(later);
    });
  JOBS[name](inputs, options, later.length > 0 ? startNext : answerAndStall);
}

parentPort.on('message', (names) => (names[0] in TASKS ? TASKS[names[0]]() : stallIn(names)));
