// How the outputs of features with a `statistic` get from keys to numbers, and which folds they leave out.
import { SerrateError } from '../core/error.ts';
import type { IdsOperator } from '../ops/ids.ts';
import { keyRuleOf } from '../ops/keys.ts';
import type { PickOperator } from '../ops/statistic.ts';
import { featureNamed, fedFeatures } from '../spec/features.ts';
import type { Feature } from '../spec/schema.ts';
import type { GraphRecipe } from './graph.ts';
import { type Model, statisticOf } from './model.ts';
import type { Output } from './outputs.ts';

/** The nodes between an output's keys and its encoder. */
export interface StatisticNodes {
  /** While it is being fitted there are none, and the encoder also takes this label. */
  summedLabel?: string;
  fitted?: { lookup: IdsOperator; pick: PickOperator };
  /** The last node also takes the rows' hashes. */
  readsFold?: boolean;
}

/** 0 for a feature that has no target statistic. */
export function foldsOf(feature: Feature | undefined): number {
  return feature?.statistic?.method === 'target' ? feature.statistic.folds : 0;
}

/** From an output that reads numbers, one that reads keys and encodes their statistic, from all folds. */
export function withStatistic(model: Model, feature: Feature, output: Output): Output {
  const { name, statistic, columns, separator, sequence, bracketed, keyType = 'auto' } = feature;
  if (statistic === undefined) return output;
  const hasFill = separator === undefined && sequence === undefined && bracketed !== true;
  const keyed = {
    ...output,
    shaping: { ...output.shaping, isNumeric: false, hasFill },
    ...(columns && { crossKeys: keyRuleOf({ keyType }) }),
    ...(output.role === 'sparse' && { mayBeScalar: hasFill }),
  };
  const keys = keyRuleOf({ keyType: columns ? 'text' : keyType });
  const fitted = model.statistics?.get(name);
  if (fitted === undefined) {
    const summed = statistic.method === 'target' ? { summedLabel: statistic.label, readsFold: true } : {};
    return { ...keyed, encoder: { op: 'checkKeys', type: 'int32', keys }, statistic: summed };
  }
  const { vocabulary, values } = fitted;
  const unknown = { unknownIds: 1, firstUnknownId: fitted.keys };
  const lookup = { op: 'lookup', type: 'int32', keys: { ...keys, fill: '' }, vocabulary, ...unknown } as const;
  return { ...keyed, statistic: { fitted: { lookup, pick: { op: 'pickValues', values, folds: 1, fold: 0 } } } };
}

/** With no `fold`, each row's own is left out. */
function leavingOut(model: Model, output: Output, fold?: number): Output {
  const lookup = output.statistic?.fitted?.lookup as IdsOperator;
  const { foldValues: values } = statisticOf(model, output.name);
  const folds = foldsOf(featureNamed(model.spec, output.name));
  const pick = { op: 'pickValues', values, folds, fold: fold ?? 0 } as const;
  return { ...output, statistic: { fitted: { lookup, pick }, readsFold: fold === undefined } };
}

/** Whether it encodes a fitted target statistic. */
export function isTarget({ spec }: Model, { name, statistic }: Output): boolean {
  return statistic?.fitted !== undefined && foldsOf(featureNamed(spec, name)) > 0;
}

/**
 * After the fed features, a catalog has each target statistic with each fold left out. Items that were drawn with all
 * folds could be told from the input's by that alone.
 */
export function withItemFolds(model: Model, plan: GraphRecipe): GraphRecipe {
  const variants = plan.outputs.flatMap((output) =>
    Array.from({ length: foldsOf(featureNamed(model.spec, output.name)) }, (_, fold) =>
      leavingOut(model, output, fold),
    ),
  );
  return { ...plan, outputs: [...plan.outputs, ...variants] };
}

/** An input row leaves out its own fold, and the items that are drawn for each batch leave out the next in turn. */
export function forTraining(model: Model, output: Output): Output {
  if (!isTarget(model, output)) return output;
  const { name, rowSource, tableColumn } = output;
  if (rowSource === 'table') {
    const message = `training needs the keys of "${name}" in the input, as the fit did: from the item table, its statistic would hold each row's own label. Add the column, or the table to "joins".`;
    throw new SerrateError('BAD_DATA', message);
  }
  if (tableColumn === undefined) return leavingOut(model, output);
  const folds = fedFeatures(model.spec).map(foldsOf);
  const first = folds.slice(0, tableColumn).reduce((total, count) => total + count, folds.length);
  return { ...leavingOut(model, output), tableColumn: first, tableColumns: folds[tableColumn] };
}
