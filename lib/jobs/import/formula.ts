// Rewrites a formula of TorchEasyRec's, which has muParser's syntax, as an expression.
import { ExpressionError, parseExpression, type Syntax } from '../../ops/expression/parse.ts';

export interface Variable {
  /** The expression of its value. */
  value: string;
  /** Of its values, for a function of vectors. Absent where `value` is a list already. */
  vector?: string;
}

/** An expression's text literal. */
export function quoted(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}

export function columnNamed(name: string): string {
  return /^(?!(?:true|false|null|this)$)[A-Za-z_]\w*$/.test(name) ? name : `column(${quoted(name)})`;
}

/** Always has a decimal point or an exponent, so that no product overflows as integers would. */
export function floatLiteral(value: number): string {
  const digits = String(value).replace(/^-?\d+$/, '$&.0');
  return value < 0 ? `(${digits})` : digits;
}

/** Functions that name their operand twice double its length each time that they are nested. */
const MOST_CHARACTERS = 65_536;
const CONSTANTS = new Map([
  ['_pi', Math.PI],
  ['_e', Math.E],
]);

/** Each operand is a name, a call or in parentheses, and so is the result. */
type Rewrite = (...operands: string[]) => string;

const sign: Rewrite = (x) => `((${x} > 0) - (${x} < 0))`;
const round: Rewrite = (x) => `(${sign(x)} * round(abs(${x})))`;
/** Past 700, exp would overflow. */
const sigmoid: Rewrite = (x) => `(1 / (1 + exp(min(-${x}, 700))))`;
const sum: Rewrite = (...all) => `(${all.join(' + ')})`;
const same =
  (name: string): Rewrite =>
  (x) =>
    `${name}(${x})`;
const infix =
  (operator: string): Rewrite =>
  (a, b) =>
    `(${a} ${operator} ${b})`;
const extreme =
  (name: string): Rewrite =>
  (...all) =>
    all.length === 1 ? all[0] : `${name}(${all.join(', ')})`;
const opensParenthesis = (text: string): boolean => text.split('(').length > text.split(')').length;
const isConstant = (operand: string): boolean => /^\d/.test(operand);

/** These make no missing result of a missing operand, and take no lists. */
const LOGIC: Record<string, Rewrite> = {
  '&&': infix('&&'),
  '||': infix('||'),
  '?:': (test, a, b) => `(${test} ? ${a} : ${b})`,
};

const VECTOR_FUNCTIONS: Record<string, Rewrite> = {
  len: same('length'),
  reduce_sum: same('sum'),
  reduce_mean: same('mean'),
  dot: (a, b) => `sum(1.0 * ${a} * ${b})`,
  euclid_dist: (a, b) => `sqrt(sum(pow(${a} - ${b}, 2.0)))`,
};

/** One that declares no operands takes any count of them. */
const REWRITES: Record<string, Rewrite> = {
  ...Object.fromEntries(['+', '-', '/', '<', '<=', '>', '>=', '==', '!='].map((name) => [name, infix(name)])),
  ...Object.fromEntries(['abs', 'ceil', 'floor', 'sqrt', 'log', 'exp', 'sin', 'cos'].map((name) => [name, same(name)])),
  ...LOGIC,
  ...VECTOR_FUNCTIONS,
  '*': (a, b) => (isConstant(a) || isConstant(b) ? `(${a} * ${b})` : `(1.0 * ${a} * ${b})`),
  '**': (a, b) => `pow(${isConstant(b) ? a : `1.0 * ${a}`}, ${b})`,
  '-x': (x) => `(-${x})`,
  '+x': (x) => x,
  ln: same('log'),
  log2: (x) => `(log(${x}) / log(2))`,
  log10: (x) => `(log(${x}) / log(10))`,
  tan: (x) => `(sin(${x}) / cos(${x}))`,
  sinh: (x) => `((exp(${x}) - exp(-${x})) / 2)`,
  cosh: (x) => `((exp(${x}) + exp(-${x})) / 2)`,
  tanh: (x) => `(2 * ${sigmoid(`(2.0 * ${x})`)} - 1)`,
  sigmoid,
  sign,
  round,
  roundp: (x, places) => `(${round(`(${x} * pow(10.0, ${places}))`)} / pow(10.0, ${places}))`,
  trunc: (x) => `(${sign(x)} * floor(abs(${x})))`,
  min: extreme('min'),
  max: extreme('max'),
  sum,
  avg: (...all) => `(${sum(...all)} / ${all.length})`,
};

/** The result is missing wherever a variable is. Throws an ExpressionError. */
export function translateFormula(formula: string, variables: ReadonlyMap<string, Variable>): string {
  const text = formula.replaceAll('^', '**');
  const used = new Set<Variable>();
  let needsGuard = false;

  const variable = (name: string, isVector: boolean): string => {
    const found = variables.get(name);
    const constant = CONSTANTS.get(name);
    if (found === undefined && constant !== undefined) return floatLiteral(constant);
    if (found === undefined) throw new ExpressionError(0, `${name} is not among its variables. Add it, or correct it.`);
    used.add(found);
    return (isVector && found.vector) || found.value;
  };

  const rewrite = (syntax: Syntax, isVector: boolean): string => {
    if (syntax.kind === 'number') return floatLiteral(Number(syntax.digits));
    if (syntax.kind === 'column') return variable(syntax.name, isVector);
    if (syntax.kind !== 'call') throw new ExpressionError(0, 'only numbers have a counterpart. Compute it beforehand.');
    const { name, operands, at } = syntax;
    const shown = name.replace(/(?<=\W)x$/, '');
    if (!Object.hasOwn(REWRITES, name))
      throw new ExpressionError(0, `${shown} has no counterpart. Compute it beforehand.`);
    const wanted = REWRITES[name].length;
    if (operands.length === 0 || (wanted > 0 && operands.length !== wanted))
      throw new ExpressionError(
        0,
        `${shown} takes ${wanted || 'some'} values, and has ${operands.length}. Correct it.`,
      );
    // All comparisons have one precedence in muParser, and not in Serrate.
    const right = operands[1];
    const isMixed = /^[=!]=$/.test(name) && right.kind === 'call' && /^[<>]/.test(right.name);
    if (isMixed && !opensParenthesis(text.slice(at, right.at)))
      throw new ExpressionError(0, 'comparisons cannot be chained. Put one in parentheses.');
    needsGuard ||= name in LOGIC || name in VECTOR_FUNCTIONS;
    const result = REWRITES[name](...operands.map((operand) => rewrite(operand, isVector || name in VECTOR_FUNCTIONS)));
    if (result.length > MOST_CHARACTERS) throw new ExpressionError(0, 'it is nested too deeply. Simplify it.');
    return result;
  };

  const result = rewrite(parseExpression(text), false);
  if (used.size === 0) throw new ExpressionError(0, 'it reads no variable. Use one, or remove the feature.');
  if (!needsGuard) return result;
  if ([...used].some(({ vector }) => vector === undefined))
    throw new ExpressionError(
      0,
      'over a list, ?:, &&, || and functions of vectors have no counterpart. Use arithmetic.',
    );
  return `(${[...used].map(({ value }) => `isMissing(${value})`).join(' || ')} ? null : ${result})`;
}
