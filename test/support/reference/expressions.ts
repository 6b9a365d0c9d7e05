// Expressions as plain trees, [name, ...operands], and their values. An integer is a BigInt, and a fraction a number.
export const BAD = Symbol('a bad row');

export function textOf(tree) {
  if (!Array.isArray(tree)) return typeof tree === 'number' && Number.isInteger(tree) ? `(${tree}.0)` : `(${tree})`;
  const [name, ...operands] = tree;
  if (name === 'column') return operands[0];
  const texts = operands.map(textOf);
  if (name === '?:') return `(${texts[0]} ? ${texts[1]} : ${texts[2]})`;
  if (/^\w/.test(name)) return `${name}(${texts.join(', ')})`;
  return texts.length === 1 ? `(${name}${texts[0]})` : `(${texts.join(` ${name} `)})`;
}

const isInteger = (value) => typeof value === 'bigint';
export const wholeIfExact = (value) => (Number.isSafeInteger(value) ? BigInt(value) : value);
const checked = (value) =>
  (isInteger(value) ? BigInt.asIntN(64, value) === value : Number.isFinite(value)) ? value : BAD;
const alike = (rule) => (a, b) => checked(isInteger(a) && isInteger(b) ? rule(a, b) : rule(Number(a), Number(b)));
const flag = (rule) => (a, b) => BigInt(rule(a, b));
const rounding = (rule) => (a) => (isInteger(a) ? a : wholeIfExact(rule(a)));
const isZero = (value) => Number(value) === 0;

function divide(a, b) {
  if (isZero(b)) return BAD;
  if (!isInteger(a) || !isInteger(b)) return checked(Number(a) / Number(b));
  if (a % b === 0n) return checked(a / b);
  return Number.isSafeInteger(Number(a))
    ? wholeIfExact(Number(a) / Number(b))
    : Number(a / b) + Number(a % b) / Number(b);
}

const OF_PRESENT = {
  '+': alike((a, b) => a + b),
  '-': (a, b) => (b === undefined ? checked(-a) : alike((x, y) => x - y)(a, b)),
  '*': alike((a, b) => a * b),
  '/': divide,
  '%': (a, b) => (isZero(b) ? BAD : alike((x, y) => x % y)(a, b)),
  '==': flag((a, b) => a >= b && a <= b),
  '!=': flag((a, b) => a < b || a > b),
  '<': flag((a, b) => a < b),
  '<=': flag((a, b) => a <= b),
  '>': flag((a, b) => a > b),
  '>=': flag((a, b) => a >= b),
  '!': flag(isZero),
  '&&': () => 1n,
  '||': () => 0n,
  abs: (a) => checked(a < 0 ? -a : a),
  min: (a, b) => [a, b][Number(b < a)],
  max: (a, b) => [a, b][Number(b > a)],
  floor: rounding(Math.floor),
  ceil: rounding(Math.ceil),
  round: rounding(Math.round),
  sqrt: (a) => (a < 0 ? BAD : Math.sqrt(Number(a))),
};

function floorOfQuotient(a, b) {
  const rest = a % b;
  return checked(a / b - (rest !== 0n && rest < 0n !== b < 0n ? 1n : 0n));
}

export function evaluate(tree, row) {
  if (!Array.isArray(tree)) return tree;
  const [name, ...operands] = tree;
  if (name === 'column') return wholeIfExact(row[operands[0]]);
  if (name === 'floor' && operands[0]?.[0] === '/') {
    const [a, b] = operands[0].slice(1).map((own) => evaluate(own, row));
    if (isInteger(a) && isInteger(b) && b !== 0n) return floorOfQuotient(a, b);
  }
  const values = operands.map((own) => evaluate(own, row));
  const [a, b, c] = values;
  const is = (truth) => (value) => value !== BAD && value !== null && isZero(value) !== truth;
  if (name === '&&' && values.some(is(false))) return 0n;
  if (name === '||' && values.some(is(true))) return 1n;
  if (name === '?:') return a === BAD ? BAD : is(true)(a) ? b : c;
  if (name === 'coalesce') return a ?? b;
  if (values.includes(BAD)) return BAD;
  if (name === 'isMissing') return BigInt(a === null);
  return values.includes(null) ? null : OF_PRESENT[name](a, b);
}
