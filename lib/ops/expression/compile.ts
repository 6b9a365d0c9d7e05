import { cached } from '../../core/cached.ts';
import { nearest } from '../../core/nearest.ts';
import { ROW_HASH, type Term } from '../term.ts';
import { type ExpressionOperator, type FunctionName, type Operand, read } from './operand.ts';
import { ExpressionError, MOST_DEPTH, parseExpression, type Syntax, tooDeep } from './parse.ts';
import { zoneNamed } from './zones.ts';

/** Gives what a name stands for, or why it cannot be used here. */
export type FindColumn = (name: string) => Operand | string;

/** A call whose count of operands has been checked. */
interface Call {
  name: string;
  syntax: Syntax[];
  /** Compiles an operand. */
  operand(place: number): Operand;
  column(name: string): Operand;
}

interface Rule {
  least: number;
  most?: number;
  compile(call: Call): Operand;
}

const ISO_TIME = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/;

const node = (op: ExpressionOperator, ...inputs: Term[]): Term => ({ op, inputs });
const number = (term: Term): Operand => ({ term, type: 'number' });
const placesOf = ({ syntax }: Call): number[] => [...syntax.keys()];

function apply({ name }: Call, which: FunctionName, ...inputs: Term[]): Term {
  return node({ op: 'apply', function: which, spelling: name.replace(/(?<=\W)x$/, '') }, ...inputs);
}

function timeIn(syntax: Syntax): string | undefined {
  if (syntax.kind !== 'text' || !ISO_TIME.test(syntax.text)) return undefined;
  const day = syntax.text.slice(0, 'YYYY-MM-DD'.length);
  if (new Date(day).toJSON()?.startsWith(day)) return syntax.text;
  throw new ExpressionError(syntax.at, 'there is no such day. Correct it.');
}

function numberAt(call: Call, place: number): Term {
  const time = timeIn(call.syntax[place]);
  if (time !== undefined) return node({ op: 'constant', time });
  const operand = call.operand(place);
  if (operand.type !== 'text') return read(operand, 'number');
  const cure = `Remove the quotes, or write a time as '2024-01-31T12:00Z'.`;
  throw new ExpressionError(call.syntax[place].at, `this is text, where a number or a time is needed. ${cure}`);
}

/** Beside a written time, milliseconds would pass for the far future, so the others must be times too. */
function numbersAt(call: Call): Term[] {
  const isTime = (term: Term): boolean => 'op' in term && term.op.op === 'constant' && 'time' in term.op;
  const terms = placesOf(call).map((place) => numberAt(call, place));
  if (!terms.some(isTime)) return terms;
  const check = { op: 'apply', function: 'time', spelling: 'time', zone: zoneNamed('UTC') } as const;
  return terms.map((term) => (isTime(term) ? term : node(check, term)));
}

function textAt({ syntax }: Call, place: number, example: string): string {
  const own = syntax[place];
  if (own.kind === 'text' && own.text !== '') return own.text;
  throw new ExpressionError(own.at, `this must be text in quotes, such as ${example}.`);
}

function seedAt({ syntax }: Call, place: number): number {
  const own = syntax[place];
  if (own === undefined) return 0;
  if (own.kind === 'number' && /^\d{1,15}$/.test(own.digits)) return Number(own.digits);
  throw new ExpressionError(own.at, 'a seed must be a whole number, such as 7.');
}

function numberOf(digits: string, at: number): Operand {
  if (/^-?0\d/.test(digits))
    throw new ExpressionError(at, 'a number cannot start with 0. Put a key such as 007 in quotes.');
  const isInteger = /^-?\d+$/.test(digits);
  if (isInteger ? BigInt.asIntN(64, BigInt(digits)) !== BigInt(digits) : !Number.isFinite(Number(digits)))
    throw new ExpressionError(at, 'this number is too large. Put a key in quotes, or write a number as in 1e30.');
  return number(node({ op: 'constant', ...(isInteger ? { integer: digits } : { real: Number(digits) }) }));
}

/** Over numbers, from the left where there are more than two. */
const ofNumbers = (which: FunctionName, least: number, most = least): Rule => ({
  least,
  most,
  compile(call) {
    const [first, ...others] = numbersAt(call);
    return number(least === 1 ? apply(call, which, first) : others.reduce((a, b) => apply(call, which, a, b), first));
  },
});

const comparing = (which: FunctionName, order = [0, 1]): Rule => ({
  least: 2,
  compile(call) {
    const blank = call.syntax.find((own) => own.kind === 'null' || (own.kind === 'text' && own.text === ''));
    if (blank)
      throw new ExpressionError(blank.at, 'a comparison with a missing value is always missing. Use isMissing(x).');
    const isOrder = which === 'less' || which === 'atMost';
    const isNumeric = order.some((at) => call.operand(at).type === 'number' || (isOrder && timeIn(call.syntax[at])));
    // `NA` is no time, and is ordered only against text in quotes.
    const dropsNa = call.syntax.some(timeIn) || (isOrder && call.syntax.every(({ kind }) => kind !== 'text'));
    const as = dropsNa ? 'unlessMissing' : 'value';
    const terms = isNumeric ? numbersAt(call) : placesOf(call).map((at) => read(call.operand(at), as));
    return number(apply(call, which, ...order.map((at) => terms[at])));
  },
});

const partOfTime = (which: FunctionName): Rule => ({
  least: 1,
  most: 2,
  compile(call) {
    const zone = zoneNamed(call.syntax.length > 1 ? textAt(call, 1, "'Europe/Berlin'") : 'UTC');
    if (zone === undefined)
      throw new ExpressionError(call.syntax[1].at, "this is no time zone. Name one such as 'Asia/Tokyo'.");
    return number(node({ op: 'apply', function: which, spelling: which, zone }, numberAt(call, 0)));
  },
});

const summary = (spelling: 'isMissing' | 'length' | 'sum' | 'mean', as: Parameters<typeof read>[1]): Rule => ({
  least: 1,
  compile: (call) => number(node({ op: 'summarize', spelling }, read(call.operand(0), as))),
});

const finding = (spelling: 'contains' | 'lookup', type: Operand['type']): Rule => ({
  least: 2,
  compile: (call) => ({
    term: node({ op: 'find', spelling }, ...[0, 1].map((at) => read(call.operand(at), 'value'))),
    type,
  }),
});

function commonType(operands: readonly Operand[]): Operand['type'] {
  const [only = 'null', other] = new Set(operands.map(({ type }) => type).filter((type) => type !== 'null'));
  return other === undefined && only !== 'column' ? only : 'any';
}

const COALESCE: Rule = {
  least: 2,
  most: Infinity,
  compile(call) {
    const operands = placesOf(call).map(call.operand);
    const as = operands.some(({ type }) => type === 'number') ? 'unlessMissing' : 'value';
    const term = operands.map((own) => read(own, as)).reduce((a, b) => apply(call, 'coalesce', a, b));
    return { term, type: commonType(operands) };
  },
};

const each = <Name extends string>(names: Name[], ruleOf: (name: Name) => Rule): Record<string, Rule> =>
  Object.fromEntries(names.map((name) => [name, ruleOf(name)]));

const RULES: Record<string, Rule> = {
  '+': ofNumbers('add', 2),
  '-': ofNumbers('subtract', 2),
  '*': ofNumbers('multiply', 2),
  '/': ofNumbers('divide', 2),
  '%': ofNumbers('remainder', 2),
  '&&': ofNumbers('and', 2),
  '||': ofNumbers('or', 2),
  '!x': ofNumbers('not', 1),
  '-x': {
    least: 1,
    compile(call) {
      const [own] = call.syntax;
      return own.kind === 'number' ? numberOf(`-${own.digits}`, own.at) : ofNumbers('negate', 1).compile(call);
    },
  },
  '<': comparing('less'),
  '<=': comparing('atMost'),
  '>': comparing('less', [1, 0]),
  '>=': comparing('atMost', [1, 0]),
  '?:': {
    least: 3,
    compile(call) {
      const branches = [1, 2].map(call.operand);
      const term = apply(call, 'choose', numberAt(call, 0), ...branches.map((own) => read(own, 'value')));
      return { term, type: commonType(branches) };
    },
  },
  ...each(['==', '==='], () => comparing('equal')),
  ...each(['!=', '!=='], () => comparing('unequal')),
  ...each(['**', 'pow'], () => ofNumbers('pow', 2)),
  ...each(['??', 'coalesce'], () => COALESCE),
  ...each(['+x', 'time'], () => ({ least: 1, compile: (call) => number(numberAt(call, 0)) })),
  ...each(['abs', 'ceil', 'round', 'sqrt', 'log', 'exp', 'sin', 'cos'], (name) => ofNumbers(name, 1)),
  ...each(['min', 'max'], (name) => ofNumbers(name, 2, Infinity)),
  ...each(['year', 'month', 'day', 'hour', 'weekday'], partOfTime),
  ...each(['sum', 'mean'], (name) => summary(name, 'number')),
  floor: {
    least: 1,
    compile(call) {
      const term = numberAt(call, 0);
      // A quotient of large integers would be rounded first.
      const isQuotient = 'op' in term && term.op.op === 'apply' && term.op.function === 'divide';
      return number(isQuotient ? apply(call, 'floorDivide', ...term.inputs) : apply(call, 'floor', term));
    },
  },
  isMissing: summary('isMissing', 'unlessMissing'),
  length: summary('length', 'value'),
  contains: finding('contains', 'number'),
  lookup: finding('lookup', 'any'),
  split: {
    least: 2,
    compile(call) {
      const op = { op: 'splitText', spelling: 'split', separator: textAt(call, 1, "'|'") } as const;
      return { term: node(op, read(call.operand(0), 'value')), type: 'any' };
    },
  },
  hash: {
    least: 1,
    most: 2,
    compile: (call) =>
      number(
        node(
          { op: 'apply', function: 'hash', spelling: 'hash', seed: seedAt(call, 1) },
          read(call.operand(0), 'value'),
        ),
      ),
  },
  random: {
    least: 0,
    most: 1,
    compile(call) {
      const rows = read({ term: ROW_HASH, type: 'column' }, 'value');
      return number(node({ op: 'apply', function: 'random', spelling: 'random', seed: seedAt(call, 0) }, rows));
    },
  },
  column: { least: 1, compile: (call) => call.column(textAt(call, 0, "'a b'")) },
};

function ruleFor({ at, name, operands }: Syntax & { kind: 'call' }): Rule {
  if (!Object.hasOwn(RULES, name)) {
    const functions = Object.keys(RULES).filter((own) => /^\w+$/.test(own));
    const cure = /^\w/.test(name)
      ? `Did you mean "${nearest(name, functions)}"?`
      : 'Use && || and ! for logic, and pow.';
    throw new ExpressionError(at, `there is no such ${/^\w/.test(name) ? 'function' : 'operator'}. ${cure}`);
  }
  const { least, most = least } = RULES[name];
  if (operands.length >= least && operands.length <= most) return RULES[name];
  const wanted = most === least ? least : most === Infinity ? `${least} or more` : `${least} or ${most}`;
  throw new ExpressionError(
    at,
    `${name} takes ${wanted} value${most === 1 ? '' : 's'}, and has ${operands.length}. Correct it.`,
  );
}

function compile(syntax: Syntax, findColumn: FindColumn): Operand {
  const column = (name: string): Operand => {
    const found = findColumn(name);
    if (typeof found === 'string') throw new ExpressionError(syntax.at, found);
    return found;
  };
  switch (syntax.kind) {
    case 'column':
      return column(syntax.name);
    case 'number':
      return numberOf(syntax.digits, syntax.at);
    case 'text':
      return { term: node({ op: 'constant', text: syntax.text }), type: 'text' };
    case 'null':
      return { term: node({ op: 'constant' }), type: 'null' };
    case 'call': {
      const { name, operands } = syntax;
      const compiled: Operand[] = [];
      const operand = (place: number): Operand => {
        compiled[place] ??= compile(operands[place], findColumn);
        return compiled[place];
      };
      return ruleFor(syntax).compile({ name, syntax: operands, operand, column });
    }
  }
}

/** With the derived columns that it reads. */
const depthOf: (term: Term) => number = cached((term: Term) =>
  'op' in term ? 1 + Math.max(0, ...term.inputs.map(depthOf)) : 0,
);

/** `refuse` is given a message that points at the place of a mistake. */
export function compileExpression(text: string, findColumn: FindColumn, refuse: (message: string) => never): Operand {
  const shownCharacters = 30;
  try {
    const operand = compile(parseExpression(text), findColumn);
    if (depthOf(operand.term) > MOST_DEPTH) throw tooDeep(0);
    return operand;
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    const rest = text.slice(error.at, error.at + shownCharacters);
    return refuse(`at character ${error.at + 1} (${rest === '' ? 'the end' : JSON.stringify(rest)}), ${error.message}`);
  }
}
