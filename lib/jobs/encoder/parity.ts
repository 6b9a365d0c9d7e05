import assert from 'node:assert';
import { addon } from '../../addon/addon.ts';
import type { SamplingPlan } from '../../addon/graph.ts';
import type { Handle } from '../../addon/handles.ts';
import { describeObjects } from '../../arrow/objects.ts';
import { SerrateError } from '../../core/error.ts';
import { compileExpression } from '../../ops/expression/compile.ts';
import { resultOf } from '../../ops/expression/operand.ts';
import type { IdsOperator } from '../../ops/ids.ts';
import type { EncodingOperator } from '../../ops/operators.ts';
import { graphOf } from '../../plan/graph.ts';
import { labelOutput, type Output } from '../../plan/outputs.ts';
import type { Plan } from '../../plan/plan.ts';
import { keysOf } from './vocabularies.ts';

const ROWS = 512;
const MOST_DRAWS = 8;
/** Small and large, whole and not, so that every branch of the logarithm runs. */
const NUMBERS = ['1', '2', '7', '0.001', '1e3', '260.5', '123456789', '0.75'];
const KEYS = ['7', '12345678', '123456789012345678'];

/** Values that an operator accepts, so that few rows are lost to faults. */
function tokensFor(encoder: EncodingOperator): (string | Uint8Array)[] {
  if ('numbers' in encoder && encoder.op !== 'label') return NUMBERS;
  if (encoder.op === 'floatLabel') return NUMBERS;
  if (encoder.op === 'label') return ['0', '1'];
  if (encoder.op === 'identity') return ['0', encoder.size === 1 ? '0' : '1'];
  if (encoder.op !== 'lookup') return KEYS;
  const known = keysOf(addon().mostCommonEntries(encoder.vocabulary, ROWS / 4));
  return encoder.ifUnknown !== undefined && known.length > 0 ? known : [...known, ...KEYS];
}

function cellFor(output: Output, tokens: (string | Uint8Array)[], row: number): unknown {
  const { encoder } = output;
  const mayBeMissing =
    encoder?.op === 'dense'
      ? encoder.numbers.fills.length > 0
      : output.role !== 'label' && !(encoder as IdsOperator).refusesMissing;
  if (row % 7 === 6 && mayBeMissing) return null;
  const values = (count: number, from: number): unknown[] =>
    Array.from({ length: count }, (_, at) => tokens[(from + at) % tokens.length]);
  if (output.isWeighted) return new Map(values(2, row).map((token) => [token, row / 8]));
  if (output.isSequence && output.role === 'key') return values(2, row);
  if (output.isSequence) return [values(output.width ?? 1, row), values(output.width ?? 1, row + 1)];
  if (output.role === 'dense' && output.width !== 1) return values(output.width ?? 1, row);
  return output.role === 'sparse' && output.hasSeparator ? values(row % 4, row) : values(1, row)[0];
}

/** A sample weight that shows the lowest bits of each function that a processor might round its own way. */
function expressionOver(input: string): Output {
  const text = '(log(x) + exp(x % 7) + sin(x) + pow(x, 0.3) + sqrt(x) + hash(hour(x)) + x / 3) * 1e9 % 1';
  const operand = compileExpression(text, () => ({ term: { input }, type: 'column' }), assert.fail);
  const weight = labelOutput({ name: 'expression', type: 'float32', column: input });
  return { ...weight, terms: [resultOf(operand, { isNumeric: true }, 'a check')] };
}

/** Few draws, and no exclusion, which these rows could make leave nothing of a small table. */
function withFewDraws(sampling: SamplingPlan): SamplingPlan {
  const few = (count = 0): number => Math.min(count, MOST_DRAWS);
  const { count, hardCount, levelCounts } = sampling;
  const counts = { count: few(count), hardCount: few(hardCount), levelCounts: levelCounts?.map(few) };
  return { ...sampling, ...counts, exclude: 'none', excludesPositives: false };
}

/**
 * Encodes a small batch made from the plan and its vocabularies on both processors, and reads a small text on both.
 * Throws if a byte differs.
 */
export function checkParity({ outputs, sampling }: Plan, gpu: Handle<'backend'>, cpu: Handle<'backend'>): void {
  // Each output gets columns of its own, as two may want different values of one.
  const columns: unknown[][] = [];
  const apart = outputs.map((output): Output => {
    const { encoder } = output;
    if (encoder === undefined) return output;
    const tokens = tokensFor(output.statistic?.fitted?.lookup ?? encoder);
    const column = Array.from({ length: ROWS }, (_, row) => cellFor(output, tokens, row));
    // Refusing unknown keys could leave no row to compare.
    const isLenient = encoder.op === 'lookup' && encoder.ifUnknown === undefined;
    return {
      ...output,
      terms: undefined,
      columns: output.columns.map(() => String(columns.push(column) - 1)),
      encoder: isLenient ? { ...encoder, unknownIds: encoder.unknownIds || 1 } : encoder,
    };
  });
  if (outputs.some(({ terms = [] }) => terms.some((term) => 'op' in term))) {
    const input = String(columns.push(Array.from({ length: ROWS }, (_, row) => NUMBERS[row % NUMBERS.length])) - 1);
    apart.push(expressionOver(input));
  }
  const rows = Array.from({ length: ROWS }, (_, row) => ({ ...columns.map((column) => column[row]) }));
  const uses = columns.map((_, input) => ({ name: String(input), holdsKeys: false, isSequence: false }));
  const batch = describeObjects(rows as unknown as Record<string, unknown>[], uses);

  const graph = graphOf({
    outputs: apart,
    inputs: uses.map(({ name }) => name),
    sampling: sampling && withFewDraws(sampling),
  });
  const encodeOn = (backend: Handle<'backend'>): Buffer => {
    const engine = addon().compile(graph, backend, cpu);
    let bytes = new Uint8Array(0);
    const allocate = (sizeBytes: number): Uint8Array => {
      bytes = new Uint8Array(sizeBytes);
      return bytes;
    };
    try {
      const layout = addon().encodeNow(engine, [batch], { blockRows: ROWS, skipsBadRows: true }, allocate);
      return Buffer.concat([new Uint8Array(layout.buffer), bytes]);
    } finally {
      addon().drop(engine);
    }
  };
  if (!encodeOn(gpu).equals(encodeOn(cpu)) || !addon().passesCellCheck(gpu)) {
    throw new SerrateError('DEVICE', 'the GPU and the CPU encoded a test batch differently. Set device to "cpu".');
  }
}
