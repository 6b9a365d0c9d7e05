// Lets tests reach the S3 client's 30-second limits in a moment, or never. A child process can import it too.
import { Socket } from 'node:net';

/**
 * Makes time pass `factor` times as fast for the global timers, `performance.now` and the timeouts of client sockets.
 * `node:timers/promises` and a server's sockets keep real time. Returns a function that undoes it.
 */
export function scaleClock(factor) {
  const { setTimeout, setInterval } = globalThis;
  const socketTimeout = Socket.prototype.setTimeout;
  const now = performance.now.bind(performance);
  const startMs = now();
  const scaled =
    (timer) =>
    (callback, delayMs, ...args) =>
      timer(callback, delayMs / factor, ...args);
  Object.assign(globalThis, { setTimeout: scaled(setTimeout), setInterval: scaled(setInterval) });
  performance.now = () => startMs + (now() - startMs) * factor;
  Socket.prototype.setTimeout = function (limitMs, callback) {
    return socketTimeout.call(this, this.server ? limitMs : limitMs / factor, callback);
  };
  return () => {
    Object.assign(globalThis, { setTimeout, setInterval });
    delete performance.now;
    Socket.prototype.setTimeout = socketTimeout;
  };
}

export async function withFastClock(factor, action) {
  const restore = scaleClock(factor);
  try {
    return await action();
  } finally {
    restore();
  }
}
