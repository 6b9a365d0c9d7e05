import { nearest } from '../../core/nearest.ts';
import type { Field } from './text-format.ts';

export interface Problem {
  line: number;
  message: string;
}

const DECIMAL = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;

/** Undefined for text that is no finite number. */
export function numberIn(text: string): number | undefined {
  return DECIMAL.test(text.trim()) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

/**
 * A block of a config. A problem is recorded and reading goes on, so that all are reported at once. A field that
 * nothing has read or ignored is one too.
 */
export class Block {
  readonly name: string;
  readonly line: number;
  /** What messages call it. */
  title: string;
  readonly #fields: readonly Field[];
  readonly #known = new Set<string>();
  readonly #children: Block[] = [];
  readonly #problems: Problem[] = [];

  constructor(name: string, line: number, fields: readonly Field[]) {
    this.name = name;
    this.title = name;
    this.line = line;
    this.#fields = fields;
  }

  get isRefused(): boolean {
    return this.#problems.length > 0;
  }

  /** `message` gives the cause and the cure. The line is that of `field`, where the block has it. */
  refuse(message: string, field?: string): undefined {
    const line = this.#fields.findLast(({ name }) => name === field)?.line ?? this.line;
    this.#problems.push({ line, message: `${this.title}: ${message}` });
  }

  ignore(...names: string[]): void {
    for (const name of names) this.#known.add(name);
  }

  ignoreTheRest(): void {
    for (const { name } of this.#fields) this.#known.add(name);
  }

  has(name: string): boolean {
    return this.#named(name).length > 0;
  }

  #named(name: string): Field[] {
    this.#known.add(name);
    return this.#fields.filter((field) => field.name === name);
  }

  #words<T>(name: string, wanted: string, convert: (word: string) => T | undefined): T[] {
    return this.#named(name).flatMap(({ value }) => {
      const result = 'word' in value ? convert(value.word) : undefined;
      if (result === undefined) this.refuse(`${name} must be ${wanted}, with no quotes. Correct it.`, name);
      return result === undefined ? [] : [result];
    });
  }

  texts(name: string): string[] {
    return this.#named(name).flatMap(
      ({ value }) => ('text' in value ? value.text : this.refuse(`${name} must be text. Quote it.`, name)) ?? [],
    );
  }

  numbers(name: string): number[] {
    return this.#words(name, 'a finite number', (word) => numberIn(word.replace(/f$/i, '')));
  }

  counts(name: string): number[] {
    return this.#words(name, 'a whole number from 0 and below 2^53', (word) => {
      const count = /^(?:\d+|0x[\da-f]+)$/i.test(word) ? Number(word.replace(/^0(?=\d)/, '0o')) : undefined;
      return Number.isSafeInteger(count) ? count : undefined;
    });
  }

  // Of a field that is given twice the last counts, as in TorchEasyRec.

  text(name: string): string | undefined {
    return this.texts(name).at(-1);
  }

  number(name: string): number | undefined {
    return this.numbers(name).at(-1);
  }

  count(name: string): number | undefined {
    return this.counts(name).at(-1);
  }

  flag(name: string): boolean | undefined {
    const flagOf = (word: string): boolean | undefined =>
      /^(?:[Tt]rue|t|1)$/.test(word) || (/^(?:[Ff]alse|f|0)$/.test(word) ? false : undefined);
    return this.#words(name, 'true or false', flagOf).at(-1);
  }

  choice<T extends string>(name: string, choices: readonly T[]): T | undefined {
    return this.#words(name, `one of ${choices.join(', ')}`, (word) => choices.find((one) => one === word)).at(-1);
  }

  word(name: string): string | undefined {
    return this.#words(name, 'a name', (word) => word).at(-1);
  }

  /** Records a problem, and gives "", where the field is absent or empty. */
  required(name: string): string {
    const before = this.#problems.length;
    const text = this.text(name);
    if (!text && this.#problems.length === before) this.refuse(`${name} is missing. Add it.`, name);
    return text ?? '';
  }

  #adopt(name: string, line: number, fields: readonly Field[]): Block {
    const child = new Block(name, line, fields);
    this.#children.push(child);
    return child;
  }

  #fieldsIn({ name, value }: Field): Field[] {
    return ('fields' in value ? value.fields : this.refuse(`${name} must be a block. Write ${name} { }.`, name)) ?? [];
  }

  blocks(name: string): Block[] {
    return this.#named(name).map((field) => this.#adopt(name, field.line, this.#fieldsIn(field)));
  }

  /** Blocks of one name are merged, and one that is absent is empty. */
  block(name: string): Block {
    const given = this.#named(name);
    return this.#adopt(
      name,
      given[0]?.line ?? this.line,
      given.flatMap((field) => this.#fieldsIn(field)),
    );
  }

  /** The one block that has any of these names. */
  oneOf(names: readonly string[]): Block | undefined {
    const [first, second] = names.filter((name) => this.has(name));
    if (second !== undefined) this.refuse(`it has both ${first} and ${second}. Keep one.`, second);
    return first === undefined ? undefined : this.block(first);
  }

  get isEmpty(): boolean {
    return this.#fields.length === 0;
  }

  /** With those of the blocks within it. Call it once everything has been read. */
  problems(): Problem[] {
    const unknown = this.#fields
      .filter(({ name }) => !this.#known.has(name))
      .map(({ name, line }) => {
        const cure = `Remove it, or correct it: the nearest is ${nearest(name, [...this.#known])}.`;
        return { line, message: `${this.title}: Serrate knows no ${name} here. ${cure}` };
      });
    return [...this.#problems, ...unknown, ...this.#children.flatMap((child) => child.problems())];
  }
}
