import { SingleBar } from 'cli-progress';
import type { Progress } from '../index.ts';

export function grouped(count: number): string {
  return Math.round(count).toLocaleString('en-US');
}

/** `1 row`, `1,024 rows`. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${grouped(count)} ${count === 1 ? noun : plural}`;
}

export function describeSpeed(rows: number, startMs: number): string {
  const seconds = (performance.now() - startMs) / 1000;
  return `in ${seconds.toFixed(2)} s (${grouped(rows / seconds)} rows/s)`;
}

/** Runs `work` with a bar on standard error, where that is a terminal. */
export async function withProgress<T>(
  verb: string,
  work: (onProgress: (progress: Progress) => void) => Promise<T>,
): Promise<T> {
  let bar: SingleBar | undefined;
  const show = ({ rows, bytes, totalBytes, totalRows }: Progress): void => {
    const [done, total] = totalRows === undefined ? [bytes, totalBytes] : [rows, totalRows];
    if (!process.stderr.isTTY) return;
    if (bar === undefined) {
      const format =
        total === undefined ? `${verb} {rows}` : `${verb} [{bar}] {percentage}% {rows}, {eta_formatted} left`;
      bar = new SingleBar({ format, stream: process.stderr, clearOnComplete: true, barsize: 30, linewrap: true });
      bar.start(total ?? 1, done, { rows: counted(rows, 'row') });
    }
    bar.update(done, { rows: counted(rows, 'row') });
  };
  try {
    return await work(show);
  } finally {
    bar?.stop();
  }
}
