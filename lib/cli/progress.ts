import { SingleBar } from 'cli-progress';
import type { Progress } from '../index.ts';
import { pluralize } from './format.ts';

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
      bar.start(total ?? 1, done, { rows: pluralize(rows, 'row') });
    }
    bar.update(done, { rows: pluralize(rows, 'row') });
  };
  try {
    return await work(show);
  } finally {
    bar?.stop();
  }
}
