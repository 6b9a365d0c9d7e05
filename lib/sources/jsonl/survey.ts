import type { JsonInput, JsonStep } from '../../addon/splits.ts';
import { HEAD_SIZES } from '../text/part.ts';
import { firstLines, isEntryList, isObject, type JsonObject, roughRow } from './lines.ts';

type Kind = NonNullable<JsonInput['usualKind']>;

/** With more columns than this to find, it is no faster to search a line for them than to parse it. */
const MOST_CLUES = 8;

/** What the first rows have under one name, in any case. */
export interface KeySummary {
  path: JsonStep[];
  /** How many rows have each kind of value. */
  kinds: Map<Kind, number>;
  hasInnerLists?: boolean;
}

interface Sought {
  /** The survey reads on until it has seen all of these. */
  needed: readonly string[];
  /** Files often lack these, so it gives up on them after a MiB. */
  hoped: readonly string[];
  wantsAllKeys: boolean;
}

function kindOf(value: unknown): Kind | undefined {
  if (value === null || value === '') return undefined;
  if (typeof value !== 'object') return typeof value === 'string' ? 'string' : 'number';
  if (Object.keys(value).length === 0) return undefined;
  return isObject(value) || isEntryList(value) ? 'object' : 'list';
}

/** A run of characters that any line with this name must have, however it escapes the others. */
const clueTo = (name: string): string => name.match(/\w+/g)?.at(-1) ?? '';

/** The names in a file's first rows: their keys, and the paths that start as a sought one does. */
export class Survey {
  /** The rows' own keys. */
  readonly keys = new Set<string>();
  /** The longer paths. */
  readonly paths = new Set<string>();
  /** How many were parsed, and their characters. */
  rows = 0;
  characters = 0;
  /** Whether it has a line that is not blank, or one too long to see the end of. */
  hasLines = false;
  /** How far it looked, and whether that was to the end. */
  sizeBytes = 0;
  isWhole = false;

  readonly #summaries = new Map<string, KeySummary>();
  readonly #stems = new Set<string>();

  /** Reads a longer head while it lacks a column, as writers leave out nulls. */
  static async of(peek: () => AsyncIterable<Uint8Array>, { needed, hoped, wantsAllKeys }: Sought): Promise<Survey> {
    const survey = new Survey([...needed, ...hoped]);
    let linesSeen = 0;
    for (const sizeBytes of HEAD_SIZES) {
      const isNear = sizeBytes <= HEAD_SIZES[1];
      const clues = [...needed, ...(isNear ? hoped : [])].filter((name) => !survey.find(name)).map(clueTo);
      const takesAll = survey.rows === 0 || (wantsAllKeys && isNear);
      if (survey.isWhole || (!takesAll && clues.length === 0)) break;
      const promising = takesAll || clues.length > MOST_CLUES ? /\S/ : new RegExp(clues.join('|'), 'i');
      const { lines, isWhole } = await firstLines(peek(), sizeBytes);
      for (const line of lines.slice(linesSeen)) if (promising.test(line)) survey.#addLine(line);
      [linesSeen, survey.isWhole, survey.sizeBytes] = [lines.length, isWhole, sizeBytes];
    }
    survey.hasLines ||= !survey.isWhole;
    return survey;
  }

  private constructor(sought: readonly string[]) {
    for (const name of sought)
      for (const { index } of name.matchAll(/\.|\[\]/g)) this.#stems.add(name.slice(0, index).toLowerCase());
  }

  find(name: string): KeySummary | undefined {
    return this.#summaries.get(name.toLowerCase());
  }

  /** The most in any row. A map is one. */
  listLevelsOf(name: string): number {
    const { kinds, hasInnerLists } = this.find(name) ?? {};
    return hasInnerLists ? 2 : Number(kinds?.has('list') || kinds?.has('object') || false);
  }

  #addLine(line: string): void {
    const row = roughRow(line);
    this.hasLines = true;
    if (row === undefined) return;
    this.rows++;
    this.characters += line.length;
    this.#addMembers(row, '', []);
  }

  #addMembers(object: JsonObject, stem: string, path: JsonStep[]): void {
    for (const [key, value] of Object.entries(object)) {
      const name = stem + key;
      const summary: KeySummary = this.find(name) ?? { path: [...path, { key, lists: 0 }], kinds: new Map() };
      this.#summaries.set(name.toLowerCase(), summary);
      (path.length === 0 ? this.keys : this.paths).add(name);
      const lists = path.reduce((sum, step) => sum + step.lists, 0);
      const ownLists = Array.isArray(value) ? 1 + Number(value.some(Array.isArray)) : 0;
      summary.hasInnerLists ||= lists + ownLists > 1;
      const kind = lists > 0 ? 'list' : kindOf(value);
      if (kind !== undefined) summary.kinds.set(kind, (summary.kinds.get(kind) ?? 0) + 1);
      if (typeof value === 'object') this.#descend(value, name, path, { key, lists: 0 });
    }
  }

  #descend(value: unknown, name: string, path: JsonStep[], { key, lists }: JsonStep): void {
    if (!this.#stems.has(name.toLowerCase())) return;
    if (isObject(value)) this.#addMembers(value, `${name}.`, [...path, { key, lists }]);
    if (Array.isArray(value))
      for (const item of value) this.#descend(item, `${name}[]`, path, { key, lists: lists + 1 });
  }
}
