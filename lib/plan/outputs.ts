import type { OutputPlan } from '../addon/graph.ts';
import { placeIn } from '../core/cached.ts';
import { compileIds, type IdsOperator } from '../ops/ids.ts';
import { type KeyRule, keyRuleOf } from '../ops/keys.ts';
import { compileLabel } from '../ops/labels.ts';
import { numberRuleOf } from '../ops/numbers.ts';
import type { EncodingOperator } from '../ops/operators.ts';
import type { Shaping } from '../ops/shape.ts';
import type { Term } from '../ops/term.ts';
import { columnsOf, maskedFeatures, readsNumbers } from '../spec/features.ts';
import type { Feature, Label } from '../spec/schema.ts';
import { fittedStateOf, type Model, tableSizeOf } from './model.ts';
import { type StatisticNodes, withStatistic } from './statistics.ts';

/** An output with the recipe for its nodes. Samplers and exports adapt these before the graph is built. */
export interface Output extends OutputPlan {
  /** Several for a cross, and none for a constant. */
  columns: string[];
  /** How to make each of those. Without them, they are the source's own. */
  terms?: readonly Term[];
  /** Absent where the columns must hold one value a row. */
  shaping?: Shaping;
  /** How a cross reads its parts. */
  crossKeys?: KeyRule;
  statistic?: StatisticNodes;
  /** For the nodes of edges: a flag for each relation whose rows it reads. */
  relations?: number[];
  /** Absent where the table or the sampler gives every row. */
  encoder?: EncodingOperator;
  /** The error for a missing value, in place of the usual one, which advises a feature's options. */
  ifMissing?: string;
  /** Where set, a column of lists is refused, and the error is the output's name followed by this. */
  ifLists?: string;
}

function plainOutput(model: Model, feature: Feature): Output {
  const { name, kind: role, separator, bracketed, sequence } = feature;
  const fitted = fittedStateOf(model, feature);
  const nullColumn = placeIn(maskedFeatures(model.spec), feature);
  const [isSequence, hasFill] = [sequence !== undefined, feature.fill !== undefined];
  const shaping = { separator, bracketed, sequence, hasFill, isNumeric: readsNumbers(feature) };
  const common = {
    name,
    role,
    columns: columnsOf(feature),
    isSequence,
    hasSeparator: separator !== undefined,
    stepDelimiter: sequence?.delimiter,
    ...(nullColumn >= 0 && { nullColumn }),
  };
  if (feature.kind === 'dense') {
    const { width, fill = 0 } = feature;
    const encoder = { op: 'dense', numbers: numberRuleOf({ ...feature, fill }, fitted), width, isSequence } as const;
    return { ...common, type: 'float32', width, shaping: { ...shaping, width }, encoder };
  }
  const { idType: type } = model.spec;
  const { weighted: isWeighted } = feature;
  const isSplit = common.hasSeparator || isSequence || bracketed === true;
  const refusesMissing = shaping.isNumeric && feature.fill === 'error';
  return {
    ...common,
    type,
    isWeighted,
    mayBeScalar: hasFill && !isSplit && !isWeighted && feature.columns === undefined,
    tableSize: tableSizeOf(model, feature),
    shaping: { ...shaping, weighted: isWeighted },
    ...(feature.columns && { crossKeys: keyRuleOf(feature) }),
    encoder: { ...compileIds(feature, type, fitted), type, isSequence, isWeighted, refusesMissing },
  };
}

export function featureOutput(model: Model, feature: Feature): Output {
  return withStatistic(model, feature, plainOutput(model, feature));
}

export function labelOutput(label: Label): Output {
  return { name: label.name, role: 'label', type: label.type, columns: columnsOf(label), encoder: compileLabel(label) };
}

/** Makes a missing value a bad row, with these messages. An output that makes no ids refuses it already. */
export function refusingMissing(output: Output, ifMissing: string, ifUnknown?: string): Output {
  const { encoder } = output;
  if (encoder === undefined || !['sparse', 'key'].includes(output.role)) return { ...output, ifMissing };
  return {
    ...output,
    ifMissing,
    encoder: { ...(encoder as IdsOperator), refusesMissing: true, ...(ifUnknown && { ifUnknown }) },
  };
}
