// A thread that ends the process once the main thread, which may never yield, has sent nothing for a while.
import { writeSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';

const timer = setTimeout(() => {
  writeSync(2, `One input has taken ${workerData.seconds} s.\n`);
  process.kill(process.pid, 'SIGKILL');
}, workerData.seconds * 1000);
parentPort?.on('message', () => timer.refresh());
