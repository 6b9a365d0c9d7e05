// A few random edits to a sound folder. Bytes changed blindly would seldom get past JSON.parse.
import type { Random } from '../../bench/data/random.ts';
import type { Folder } from '../../test/support/signed-folder.ts';

const EDIT_COUNTS = [1, 1, 2, 3];
const SMALL_VALUES = [undefined, undefined, null, true, '', 'x', '__proto__', [], {}, -1, 0, 0.5, 1, 2, 9];
/** Not for the spec, whose sizes are orders: one that asks for a billion negatives has earned its memory. */
const GREAT_VALUES = [2 ** 31 - 1, 2 ** 32, 2 ** 53 - 1, 1e308, -1e308];
const WORDS = [0, 1, 4, 8, 0x100, 0x7fff_fff0, 0x7fff_ffff, -0x8000_0000, -8, -2, -1];
const WORD_BYTES = 4;

interface Place {
  parent: Record<string, unknown>;
  key: string;
  /** The last key that is no index. */
  name: string;
  isInSpec: boolean;
}

function placesIn(value: unknown, above?: Place): Place[] {
  if (typeof value !== 'object' || value === null) return [];
  const parent = value as Place['parent'];
  return Object.keys(parent).flatMap((key) => {
    const name = Array.isArray(value) ? `${above?.name}[]` : key;
    const place = { parent, key, name, isInSpec: above?.isInSpec ?? key === 'spec' };
    return [place, ...placesIn(parent[key], place)];
  });
}

export class Editor {
  readonly #originals: Folder[];
  readonly #places: Place[];
  readonly #random: Random;

  constructor(originals: Folder[], random: Random) {
    this.#originals = originals;
    this.#places = originals.flatMap(({ manifest }) => placesIn(manifest));
    this.#random = random;
  }

  nextFolder(): Folder {
    const { manifest, files } = this.#pick(this.#originals);
    const folder = { manifest: structuredClone(manifest), files: new Map(files) };
    for (let edits = this.#pick(EDIT_COUNTS); edits > 0; edits--) {
      if (files.size > 0 && this.#below(2) === 0) this.#editFile(folder);
      else this.#editManifest(folder);
    }
    return folder;
  }

  #below(limit: number): number {
    return Math.floor(this.#random() * limit);
  }

  #pick<T>(choices: readonly T[]): T {
    return choices[this.#below(choices.length)];
  }

  /** Removes a value, or replaces it with an odd one or with one of the same name from any original. */
  #editManifest({ manifest }: Folder): void {
    const { parent, key, name, isInSpec } = this.#pick(placesIn(manifest));
    const namesakes = this.#places.filter((other) => other.name === name).map((other) => other.parent[other.key]);
    const choices: unknown[][] = [namesakes, SMALL_VALUES, isInSpec ? namesakes : GREAT_VALUES];
    const value = structuredClone(this.#pick(this.#pick(choices)));
    if (value === undefined && Array.isArray(parent)) parent.splice(Number(key), 1);
    else parent[key] = value;
  }

  /** Changes a byte or a word of an Arrow file, cuts it short, or puts another in its place. */
  #editFile({ files }: Folder): void {
    const [name, original] = this.#pick([...files]);
    const bytes = Buffer.from(original);
    const at = WORD_BYTES * this.#below(Math.floor(bytes.length / WORD_BYTES));
    const kind = this.#pick(['byte', 'byte', 'step', 'step', 'word', 'word', 'word', 'cut', 'swap']);
    if (kind === 'byte') bytes[at + this.#below(WORD_BYTES)] = this.#below(256);
    if (kind === 'step') bytes[at + this.#below(WORD_BYTES)] += this.#pick([-8, -1, 1, 8]);
    if (kind === 'word') bytes.writeInt32LE(this.#pick(WORDS), at);
    const others = this.#originals.flatMap((other) => [...other.files.values()]);
    files.set(name, kind === 'swap' ? this.#pick(others) : kind === 'cut' ? bytes.subarray(0, at + WORD_BYTES) : bytes);
  }
}
