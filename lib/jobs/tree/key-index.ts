import { copyBytes } from '../../arrow/buffers.ts';
import { SerrateError } from '../../core/error.ts';
import { LARGEST_INT32 } from '../../core/limits.ts';
import type { Spans } from '../table/spans.ts';

/** Stands for a missing key, or one that is not there. */
export const NONE = -1;

const FNV_BASIS = 0x811c9dc5;
const FNV_PRIME = 0x01000193;

function hashOf(bytes: Uint8Array, begin: number, end: number): number {
  let hash = FNV_BASIS | 0;
  for (let at = begin; at < end; at++) hash = Math.imul(hash ^ bytes[at], FNV_PRIME);
  return hash ^ (hash >>> 15);
}

/** Numbers distinct keys from 0, as they are first met. A Map would hold only 2^24 of them, and a string for each. */
export class KeyIndex {
  size = 0;
  #bytes = Buffer.alloc(1024);
  #offsets = new Int32Array(257);
  #slots = new Int32Array(512).fill(NONE);

  add(bytes: Uint8Array, begin: number, end: number): number {
    if (begin === end) return NONE;
    const slot = this.#slotOf(bytes, begin, end);
    if (this.#slots[slot] !== NONE) return this.#slots[slot];
    const at = this.#offsets[this.size];
    const sizeBytes = at + end - begin;
    if (sizeBytes > LARGEST_INT32) throw new SerrateError('LIMIT', 'the keys take over 2 GiB. Use shorter keys.');
    if (sizeBytes > this.#bytes.length)
      this.#bytes = Buffer.concat([this.#bytes], Math.min(2 * sizeBytes, LARGEST_INT32));
    copyBytes(bytes, begin, end, this.#bytes, at);
    this.#slots[slot] = this.size;
    this.#offsets[++this.size] = sizeBytes;
    if (2 * this.size === this.#slots.length) this.#grow();
    return this.size - 1;
  }

  find(text: string): number {
    const bytes = Buffer.from(text);
    return this.#slots[this.#slotOf(bytes, 0, bytes.length)];
  }

  /** "" for NONE. */
  textOf(key: number): string {
    return key === NONE ? '' : this.#bytes.toString('utf8', this.#offsets[key], this.#offsets[key + 1]);
  }

  /** By their bytes. */
  compare(first: number, second: number): number {
    const bytes = this.#bytes;
    const offsets = this.#offsets;
    let a = offsets[first];
    let b = offsets[second];
    for (; a < offsets[first + 1] && b < offsets[second + 1]; a++, b++)
      if (bytes[a] !== bytes[b]) return bytes[a] - bytes[b];
    return offsets[first + 1] - a - (offsets[second + 1] - b);
  }

  spansOf(keys: Int32Array): Spans {
    const edgeOf = (side: number): Int32Array => keys.map((key) => (key === NONE ? 0 : this.#offsets[key + side]));
    return { bytes: this.#bytes, begins: edgeOf(0), ends: edgeOf(1) };
  }

  #slotOf(bytes: Uint8Array, begin: number, end: number): number {
    const mask = this.#slots.length - 1;
    for (let slot = hashOf(bytes, begin, end) & mask; ; slot = (slot + 1) & mask) {
      const key = this.#slots[slot];
      if (key === NONE) return slot;
      const shift = this.#offsets[key] - begin;
      if (this.#offsets[key + 1] !== end + shift) continue;
      let at = begin;
      while (at < end && bytes[at] === this.#bytes[at + shift]) at++;
      if (at === end) return slot;
    }
  }

  #grow(): void {
    const offsets = new Int32Array(2 * this.size + 1);
    offsets.set(this.#offsets);
    this.#offsets = offsets;
    this.#slots = new Int32Array(4 * this.size).fill(NONE);
    for (let key = 0; key < this.size; key++)
      this.#slots[this.#slotOf(this.#bytes, offsets[key], offsets[key + 1])] = key;
  }
}
