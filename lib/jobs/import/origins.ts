// Where a feature's values come from, where TorchEasyRec generates it.
import { ExpressionError } from '../../ops/expression/parse.ts';
import type { Draft, Origin } from './draft.ts';
import { columnNamed, quoted, translateFormula, type Variable } from './formula.ts';

/** TorchEasyRec's default separator, and the only one between a map's entries. */
export const GROUP_SEPARATOR = '\x1d';
export const ENCODE_BEFOREHAND = 'Compute it beforehand, and read that column with an id_feature or a raw_feature.';

interface Input extends Origin {
  name: string;
  hasSteps: boolean;
}

const splitAt = (value: string, separator: string): string => `split(${value}, ${quoted(separator)})`;
export const expressionOf = ({ expression, column = '' }: Origin): string => expression ?? columnNamed(column);

function inputOf({ block, kind, mode, steps, outputs }: Draft, field: string, text: string): Input {
  const [, side, name = text] = /^(user|item|context|feature):([^:]+)$/.exec(text) ?? [];
  if (text.startsWith('const:')) block.refuse('constants have no counterpart. Put it in a column.', field);
  else if (side === undefined && text !== '')
    block.refuse(`${JSON.stringify(text)} names no column. Write user:, item: or context:, and then its name.`, field);
  const listed = block.texts('sequence_fields');
  const isLone = kind === 'id_feature' || kind === 'raw_feature';
  const hasSteps = steps !== undefined && (listed.length > 0 ? listed.includes(name) : isLone || side === 'item');
  if (side !== 'feature' || (mode === 'FG_NORMAL' && steps === undefined)) {
    const column = hasSteps ? steps.prefix + name : name;
    return { name, hasSteps, column, inputs: [column] };
  }
  const output = hasSteps ? undefined : outputs.get(name);
  if (output === undefined) {
    const cause = `${JSON.stringify(text)} is no earlier feature that gives one number a row`;
    block.refuse(`${cause}. Move that before this one, or compute it beforehand.`, field);
  }
  return { name, hasSteps, inputs: [], ...(output ?? { column: name }) };
}

function variableOf({ steps, separator, valueDim }: Draft, origin: Origin, hasSteps: boolean): Variable {
  const value = expressionOf(origin);
  if (hasSteps && steps) return { value: origin.expression ?? splitAt(value, steps.delimiter) };
  if (valueDim > 1) return { value: origin.expression ?? splitAt(value, separator) };
  return { value, vector: splitAt(value, separator) };
}

function formulaIn(draft: Draft, field: string, formula: string, variables: Map<string, Variable>): string {
  const { block, steps, valueDim } = draft;
  try {
    if (steps && valueDim > 1)
      throw new ExpressionError(0, `steps of several values take no formula. ${ENCODE_BEFOREHAND}`);
    return translateFormula(formula, variables);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    if (!block.isRefused) block.refuse(`in its ${field}, ${error.message.replaceAll(' ** ', '^')}`, field);
    return 'null';
  }
}

/** `formula` is a normalizer's, of x. */
export function normalized(draft: Draft, origin: Origin, formula: string): Origin {
  const variables = new Map([['x', variableOf(draft, origin, draft.steps !== undefined)]]);
  return { inputs: origin.inputs, expression: formulaIn(draft, 'normalizer', formula, variables) };
}

function computed({ block, steps }: Draft, inputs: Input[], expression: string): Origin {
  if (steps && !block.isRefused && !inputs.some(({ hasSteps }) => hasSteps))
    block.refuse('none of its inputs is a sequence. Name one in sequence_fields.');
  return { inputs: inputs.flatMap((input) => input.inputs), expression };
}

function formulaOrigin(draft: Draft): Origin {
  const { block } = draft;
  const inputs = block.texts('variables').map((text) => inputOf(draft, 'variables', text));
  const variables = new Map(inputs.map((input) => [input.name, variableOf(draft, input, input.hasSteps)]));
  const expression = formulaIn(draft, 'expression', block.required('expression'), variables);
  if (block.has('fill_missing'))
    block.refuse('fill_missing has no counterpart, as lists must be equally long. Remove it.', 'fill_missing');
  return computed(draft, inputs, expression);
}

function lookupOrigin(draft: Draft): Origin {
  const { block, steps, separator, valueDim, hasKeys } = draft;
  const [map, key] = ['map', 'key'].map((field) => inputOf(draft, field, block.required(field)));
  const combiner = (block.text('combiner') ?? 'sum').toLowerCase();
  const valueSeparator = block.text('value_separator') ?? ',';
  const isCombined = !block.flag('need_discrete') && !hasKeys && combiner !== '';
  if (block.flag('need_key')) block.refuse(`need_key has no counterpart. ${ENCODE_BEFOREHAND}`, 'need_key');
  if (map.hasSteps || (steps && valueDim !== 1))
    block.refuse(`a lookup in a sequence takes one map a row, and gives one value a step. ${ENCODE_BEFOREHAND}`);
  const find = (keys: string): string => `lookup(${splitAt(expressionOf(map), GROUP_SEPARATOR)}, ${keys})`;
  const result = (expression: string): Origin => computed(draft, [map, key], expression);
  if (valueDim > 1) return result(splitAt(find(expressionOf(key)), valueSeparator));
  const found = find(splitAt(expressionOf(key), steps?.delimiter ?? separator));
  if (steps || !isCombined) return result(found);
  if (combiner !== 'sum' && combiner !== 'mean') {
    const cure = 'Use sum or mean, or compute it beforehand.';
    block.refuse(`the combiner ${JSON.stringify(combiner)} has no counterpart. ${cure}`, 'combiner');
  }
  return result(combiner === 'mean' ? `mean(${found})` : `(isMissing(mean(${found})) ? null : sum(${found}))`);
}

function comboOrigin(draft: Draft): Origin {
  const { block, steps } = draft;
  const parts = block.texts('expression').map((text) => inputOf(draft, 'expression', text));
  if (steps || !block.has('hash_bucket_size') || parts.some(({ column }) => column === undefined))
    block.refuse(
      `a cross needs hash_bucket_size and the input's own columns, and is no sequence. ${ENCODE_BEFOREHAND}`,
    );
  const columns = parts.flatMap(({ inputs }) => inputs);
  return { inputs: columns, columns };
}

function columnOrigin(draft: Draft): Origin {
  const { inputs, column, expression } = inputOf(draft, 'expression', draft.block.required('expression'));
  return { inputs, column, expression };
}

/** The kinds of feature that Serrate can generate. */
export const ORIGINS: Record<string, ((draft: Draft) => Origin) | undefined> = {
  id_feature: columnOrigin,
  raw_feature: columnOrigin,
  expr_feature: formulaOrigin,
  lookup_feature: lookupOrigin,
  combo_feature: comboOrigin,
};
