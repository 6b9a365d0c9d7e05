/** A source may stall for as long as it likes, so an abort does not wait for it. `discard` gets a result that comes too late. */
export function unlessAborted<T>(
  work: Promise<T>,
  signal: AbortSignal | undefined,
  discard?: (result: T) => unknown,
): Promise<T> {
  if (signal === undefined) return work;
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal.reason);
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    work
      .then((result) => (signal.aborted ? discard?.(result) : resolve(result)))
      .catch(reject)
      .finally(() => signal.removeEventListener('abort', stop));
  });
}
