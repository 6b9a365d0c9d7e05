import type { FeatureSpec } from '../../spec/schema.ts';
import { GROWING_TABLES } from './bucketizer.ts';
import { type Converted, type Draft, denseKeys, isSplit, keyIn, numbersIn, type Origin } from './draft.ts';
import { floatLiteral } from './formula.ts';
import { normalizerOf } from './normalizer.ts';
import { expressionOf, normalized, ORIGINS } from './origins.ts';

function shapeOf(draft: Draft, origin: Origin): Pick<FeatureSpec, 'column' | 'columns' | 'separator' | 'sequence'> {
  const { name, steps } = draft;
  // No input has a colon in its name, so this hides none.
  const column = origin.expression === undefined ? origin.column : `fg:${name}`;
  return {
    column: column === name ? undefined : column,
    columns: origin.columns,
    separator: origin.expression === undefined && isSplit(draft) ? draft.separator : undefined,
    sequence: steps && {
      delimiter: steps.delimiter,
      maxLength: steps.maxLength,
      keep: steps.maxLength === undefined ? undefined : 'first',
    },
  };
}

function keyFeature(draft: Draft, origin: Origin): Converted {
  const { block, name, valueDim, notes } = draft;
  const ids = draft.bucketizer?.ids;
  const growing = GROWING_TABLES.find((field) => block.has(field));
  if (growing) block.refuse(`${growing} has no counterpart, as tables do not grow. Use hash_bucket_size.`, growing);
  if (valueDim > 1) block.refuse(`ids are not cut to a value_dim of ${valueDim}. Make it 0, for all.`, 'value_dim');
  if (origin.columns) notes.push(`${block.title} gets other ids than in TorchEasyRec. Train its table anew.`);
  const asWritten = ids?.method !== 'identity' && ({ keyType: 'text', bracketed: false } as const);
  const fill = keyIn(block, 'default_value', draft.rawDefault, draft.separator);
  return { ...origin, spec: { name, kind: 'sparse', ...shapeOf(draft, origin), ...asWritten, fill, ids } };
}

/** The expression of a value's bucket. A value reaches a boundary from halfway to the float32 below it. */
function bucketOf(value: string, boundaries: number[] = []): string {
  const tests = boundaries.map((boundary) => {
    const below = Float32Array.of(boundary);
    new Int32Array(below.buffer)[0] -= Math.sign(boundary);
    return `(${value} >= ${floatLiteral((Math.fround(boundary) + below[0]) / 2)})`;
  });
  return `(${tests.join(' + ')})`;
}

/** In TorchEasyRec a default skips the normalizer. So the fill is what normalises to it, or else a derived column is filled. */
function numberFeature(draft: Draft, raw: Origin): Converted {
  const { block, name, mode, steps, valueDim } = draft;
  const ids = draft.bucketizer?.ids;
  const defaults = numbersIn(block, 'default_value', draft.rawDefault, draft.separator, ids ? 1 : valueDim);
  const normalizer = mode === 'FG_BUCKETIZE' ? undefined : normalizerOf(block);
  const derived = (): Origin => (normalizer ? normalized(draft, raw, normalizer.formula) : raw);
  if (steps === undefined && valueDim <= 1) {
    const value = expressionOf(derived());
    const filled = defaults.length === 0 ? value : `coalesce(${value}, ${floatLiteral(defaults[0])})`;
    const expression = ids?.method === 'buckets' ? bucketOf(filled, ids.boundaries) : filled;
    draft.outputs.set(name, { inputs: raw.inputs, expression });
  }
  const builtIn = normalizer?.builtIn;
  const [origin, fills, normalize] =
    builtIn && defaults.map(builtIn.inverse).every(Number.isFinite)
      ? [raw, defaults.map(builtIn.inverse), builtIn.normalize]
      : [derived(), defaults];
  const shape = shapeOf(draft, origin);
  if (ids) return { ...origin, spec: { name, kind: 'sparse', ...shape, fill: fills[0], normalize, ids } };
  return { ...origin, spec: { name, kind: 'dense', ...shape, ...denseKeys(draft, fills), normalize } };
}

/** Of raw input. Under FG_BUCKETIZE, the column of the feature's name has been through all but the step to ids. */
export function generatedFeature(draft: Draft): Converted {
  const { kind, name, mode, hasKeys } = draft;
  const origin = (mode !== 'FG_BUCKETIZE' && ORIGINS[kind]?.(draft)) || { inputs: [name], column: name };
  return hasKeys ? keyFeature(draft, origin) : numberFeature(draft, origin);
}
