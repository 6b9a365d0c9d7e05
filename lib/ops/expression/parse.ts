import * as jsep from 'jsep';

/** `at` counts characters from 0. An operator is a call, under its own sign. */
export type Syntax = { at: number } & (
  | { kind: 'column'; name: string }
  | { kind: 'number'; digits: string }
  | { kind: 'text'; text: string }
  | { kind: 'null' }
  | { kind: 'call'; name: string; operands: Syntax[] }
);

export class ExpressionError extends Error {
  readonly at: number;

  constructor(at: number, causeAndCure: string) {
    super(causeAndCure);
    this.at = at;
  }
}

/** These bound the stack that parsing and compiling take. */
const MOST_CHARACTERS = 65_536;
export const MOST_DEPTH = 500;

type Node = jsep.CoreExpression & { start?: number; end?: number };

interface Parser {
  index: number;
  parse(): Node;
  gobbleSpaces(): void;
  gobbleToken(): Node | false;
}

/** jsep's own nodes do not know where they lie. */
class PlacingParser extends (jsep as unknown as { Jsep: new (text: string) => Parser }).Jsep {
  #depth = 0;

  override gobbleToken(): Node | false {
    this.gobbleSpaces();
    const start = this.index;
    if (++this.#depth > MOST_DEPTH) throw tooDeep(start);
    const node = super.gobbleToken();
    this.#depth--;
    return node && Object.assign(node, { start, end: this.index });
  }
}

export function tooDeep(at: number): ExpressionError {
  return new ExpressionError(
    at,
    `it is over ${MOST_DEPTH} operations deep, with those that it reads. Simplify it, or join a table.`,
  );
}

function startOf(node: Node): number {
  return node.start ?? startOf((node.left ?? node.test) as Node);
}

function endOf(node: Node): number {
  return node.end ?? endOf((node.right ?? node.alternate) as Node);
}

/** Undefined for anything but names joined by dots. */
function pathOf(node: Node): string | undefined {
  if (node.type === 'Identifier') return node.name;
  const holder = node.type === 'MemberExpression' && !node.computed ? pathOf(node.object as Node) : undefined;
  return holder && `${holder}.${(node.property as jsep.Identifier).name}`;
}

function literalOf({ value, raw }: jsep.Literal, at: number): Syntax {
  if (value === null) return { at, kind: 'null' };
  if (typeof value !== 'string') return { at, kind: 'number', digits: typeof value === 'boolean' ? `${+value}` : raw };
  if (/\\[ux\d]/.test(raw.replaceAll('\\\\', '')))
    throw new ExpressionError(
      at,
      'this text has an escape by number. Write the character itself, which JSON can escape.',
    );
  return { at, kind: 'text', text: value };
}

const COMPARISONS = [/^[<>]=?$/, /^[=!]==?$/];

/** What reads one way in mathematics or Python, and would be computed in another. */
function checkUnambiguous({ operator, left }: jsep.BinaryExpression, text: string, at: number): void {
  const first = left as Node;
  if (operator === '**' && first.type === 'UnaryExpression' && text[startOf(first)] !== '(')
    throw new ExpressionError(at, 'a sign before a power is ambiguous. Write -(x ** 2) or (-x) ** 2.');
  // An operation has a start of its own only in parentheses.
  if (first.type !== 'BinaryExpression' || first.start !== undefined) return;
  if (COMPARISONS.some((kind) => kind.test(operator) && kind.test(first.operator)))
    throw new ExpressionError(at, 'comparisons cannot be chained. Write a < x && x < b.');
}

function convert(node: Node, text: string, depth: number): Syntax {
  if (depth > MOST_DEPTH) throw tooDeep(0);
  const call = (at: number, name: string, ...parts: jsep.Expression[]): Syntax => {
    const operands = parts.map((part) => convert(part as Node, text, depth + 1));
    return { at, kind: 'call', name, operands };
  };
  const signAfter = (left: jsep.Expression, sign: string): number => text.indexOf(sign, endOf(left as Node));
  if (node.type === 'BinaryExpression') {
    const at = signAfter(node.left, node.operator);
    if (node.operator === '-' && /^[12]\d{3}-\d\d?-\d\d?\s*$/.test(text.slice(startOf(node), endOf(node))))
      throw new ExpressionError(
        startOf(node),
        "this day would be a subtraction. Put it in quotes, as in '2024-01-31'.",
      );
    checkUnambiguous(node, text, at);
    return call(at, node.operator, node.left, node.right);
  }
  if (node.type === 'ConditionalExpression')
    return call(signAfter(node.test, '?'), '?:', node.test, node.consequent, node.alternate);
  if (node.type === 'Compound') {
    if (node.body.length === 0) throw new ExpressionError(0, 'it is empty. Write an expression.');
    const cure = `Write && for "and", || for "or", and column('a b') for a name with spaces.`;
    throw new ExpressionError(startOf(node.body[1] as Node), `an operator is missing before this. ${cure}`);
  }
  const at = startOf(node);
  if (node.type === 'Literal') return literalOf(node, at);
  if (node.type === 'UnaryExpression') return call(at, `${node.operator}x`, node.argument);
  if (node.type === 'CallExpression' && node.callee.type === 'Identifier')
    return call(at, node.callee.name as string, ...node.arguments);
  const name = pathOf(node);
  if (name !== undefined) return { at, kind: 'column', name };
  throw new ExpressionError(
    at,
    `this is no number, text, column or function. Name an awkward column as in column('a[].b').`,
  );
}

/** Throws an ExpressionError. Nothing is ever run as code. */
export function parseExpression(text: string): Syntax {
  if (text.length > MOST_CHARACTERS)
    throw new ExpressionError(MOST_CHARACTERS, 'it is too long. Simplify it, or join a table.');
  const parser = new PlacingParser(text);
  try {
    return convert(parser.parse(), text, 0);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep(0);
    const { index, description } = error as { index?: number; description?: string };
    if (index === undefined) throw error;
    const cure = text[index] === '=' ? 'Write == to compare.' : 'Correct it.';
    throw new ExpressionError(index, `it is not valid (${description}). ${cure}`);
  }
}
