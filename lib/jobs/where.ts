// The option `where`, for any job that opens a source.
import { createHash } from 'node:crypto';
import { addon } from '../addon/addon.ts';
import { callNative } from '../addon/errors.ts';
import { isSimdOff } from '../addon/tuning.ts';
import { hasColumn } from '../arrow/column-names.ts';
import { nearest } from '../core/nearest.ts';
import type { Operand } from '../ops/expression/operand.ts';
import { inputsOf, type Term } from '../ops/term.ts';
import { kindsInExpressions } from '../plan/column-kinds.ts';
import type { Model } from '../plan/model.ts';
import { whereGraph, whereTerm } from '../plan/where.ts';
import type { OpenOptions, Part } from '../sources/part.ts';
import { knownInputsOf } from '../sources/part-columns.ts';
import { closeParts, openSource } from '../sources/source.ts';
import { partsWhere } from '../sources/where.ts';
import { plainColumnsOf } from '../spec/derived.ts';
import type { InputOptions } from '../spec/input-schema.ts';
import type { ResolvedSpec } from '../spec/schema.ts';
import type { Source } from '../spec/source.ts';

const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 22);

/** Why no part can give a stored column. JSON and custom sources do not list theirs, and find out as they are read. */
function whyAbsent(name: string, parts: readonly Part[], derived: readonly string[]): string | undefined {
  const filled = parts.filter(({ columns }) => columns !== undefined);
  const mayHave = (part: Part): boolean => !(part.schema ?? part.delimiter) || hasColumn(name, knownInputsOf(part));
  if (filled.length === 0 || filled.some(mayHave)) return undefined;
  const guess = nearest(name, [...knownInputsOf(filled[0]), ...derived]);
  return `there is no column "${name}". Did you mean "${guess}"? Text goes in quotes.`;
}

/** An expression with no mistake, unless a source turns out to lack its columns. */
export class Where {
  readonly #text: string;
  readonly #spec: ResolvedSpec | undefined;
  readonly #term: Term;
  #readsDerived = false;

  constructor(text: string, spec?: ResolvedSpec) {
    this.#text = text;
    this.#spec = spec;
    this.#term = whereTerm(text, (name) => {
      this.#readsDerived ||= Object.hasOwn(spec?.derive ?? {}, name);
      return this.#operandOf(name);
    });
  }

  /** Of what decides which rows of a source pass. Stored states depend on it. */
  digest({ missing, decimal, shortRows }: InputOptions): string {
    const derive = this.#readsDerived ? this.#spec?.derive : undefined;
    return digestOf({ text: this.#text, derive, missing, decimal, shortRows });
  }

  /** Adds its own columns to what a source is opened for. */
  opening(opening: OpenOptions): OpenOptions {
    const { featureColumns, columnKinds } = opening;
    return {
      ...opening,
      featureColumns: [...new Set([...featureColumns, ...inputsOf([this.#term])])],
      columnKinds: columnKinds && [...columnKinds, ...kindsInExpressions([this.#term])],
    };
  }

  /** For parts that were opened with `opening` of those options. Closing the result closes them. */
  async filter(parts: readonly Part[], { input, columnKinds }: OpenOptions, _model?: Model): Promise<Part[]> {
    const term = whereTerm(this.#text, (name) => {
      const operand = this.#operandOf(name);
      const isStored = 'input' in operand.term;
      return (isStored && whyAbsent(name, parts, Object.keys(this.#spec?.derive ?? {}))) || operand;
    });
    const [graph, inputs] = [whereGraph(term), inputsOf([term])];
    const cpu = addon().openBackend({ kind: 'cpu', portable: isSimdOff() });
    try {
      const engine = callNative(() => addon().compile(graph, cpu, cpu));
      const key = digestOf([graph, inputs, input, columnKinds?.filter(({ name }) => hasColumn(name, inputs))]);
      return partsWhere(parts, { engine, inputs, readsRowHashes: graph.readsRowHashes, key }, () =>
        addon().drop(engine),
      );
    } finally {
      addon().drop(cpu);
    }
  }

  #operandOf(name: string): Operand {
    return this.#spec ? plainColumnsOf(this.#spec).operandOf(name) : { term: { input: name }, type: 'column' };
  }
}

/** Throws for a mistake, naming its place. With a spec, it may read derived and joined columns. */
export function parseWhere(text: string | undefined, spec?: ResolvedSpec): Where | undefined {
  return text === undefined ? undefined : new Where(text, spec);
}

/** As `openSource`, but the parts' splits give only the rows that pass. A Run counts the rest in `filteredRows`. */
export async function openSourceWhere(
  source: Source,
  opening: OpenOptions,
  { where, model, signal }: { where?: Where; model?: Model; signal?: AbortSignal },
): Promise<Part[]> {
  if (where === undefined) return openSource(source, opening, signal);
  const parts = await openSource(source, where.opening(opening), signal);
  return where.filter(parts, opening, model).catch(async (error) => {
    await closeParts(parts);
    throw error;
  });
}
