/** Keeps buffers that are no longer needed for the next use. The oldest go where there are too many. */
export class BufferPool {
  readonly #mostBuffers: number;
  readonly #mostBytes: number;
  readonly #idle: ArrayBuffer[] = [];
  #idleBytes = 0;

  constructor(mostBuffers: number, mostBytes: number) {
    this.#mostBuffers = mostBuffers;
    this.#mostBytes = mostBytes;
  }

  /** A buffer of at least that size, with unknown contents. */
  take(sizeBytes: number): ArrayBuffer {
    const at = this.#idle.findLastIndex(({ byteLength }) => byteLength >= sizeBytes && byteLength <= 2 * sizeBytes);
    if (at < 0) return new ArrayBuffer(sizeBytes);
    this.#idleBytes -= this.#idle[at].byteLength;
    return this.#idle.splice(at, 1)[0];
  }

  give(buffer: ArrayBuffer): void {
    if (buffer.byteLength === 0 || buffer.byteLength > this.#mostBytes) return;
    this.#idle.push(buffer);
    this.#idleBytes += buffer.byteLength;
    while (this.#idle.length > this.#mostBuffers || this.#idleBytes > this.#mostBytes) {
      this.#idleBytes -= this.#idle.shift()?.byteLength ?? 0;
    }
  }
}
