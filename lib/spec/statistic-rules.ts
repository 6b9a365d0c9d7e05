import { nearest } from '../core/nearest.ts';
import type { Refuse } from '../ops/common.ts';
import { isFed } from './features.ts';
import type { Feature, ResolvedSpec } from './schema.ts';

function checkLabelNamed({ labels }: ResolvedSpec, name: string, refuse: Refuse): void {
  const path = ['statistic', 'label'];
  const label = labels.find((one) => one.name === name);
  if (label === undefined) {
    const guess = nearest(
      name,
      labels.map((one) => one.name),
    );
    refuse(path, `there is no label "${name}". ${guess ? `Did you mean "${guess}"?` : 'Add it to "labels".'}`);
  }
  if (label.value !== undefined)
    refuse(path, `"${name}" is a constant, so every key would have one mean. Name another.`);
}

/** For any feature, as some keys are only for one that has a statistic. */
export function checkStatistic(spec: ResolvedSpec, feature: Feature, refuse: Refuse): void {
  const { statistic, columns } = feature;
  if (statistic === undefined) {
    const stray = feature.kind === 'dense' && (columns ? 'columns' : feature.keyType && 'keyType');
    if (stray)
      refuse([stray], 'is for keys, which a dense feature has only with "statistic". Add one, or remove this.');
    return;
  }
  if (statistic.method === 'target') checkLabelNamed(spec, statistic.label, refuse);
  if (feature.fill !== undefined)
    refuse(['fill'], 'has no effect beside "statistic": a missing key gets what an unseen one does. Remove it.');
  if (feature.kind === 'sparse' && feature.ids.method !== 'buckets')
    refuse(['ids'], 'a statistic is a number. Use "buckets" ids, or make the feature dense.');
  if (feature.kind === 'sparse' && feature.weighted) refuse(['weighted'], 'does not apply to a statistic. Remove it.');
  if (feature.kind === 'dense' && columns !== undefined && feature.width > 1)
    refuse(['width'], 'must be 1 for a cross. To cross lists, make the feature sparse.');
  const { sampler } = spec;
  if (sampler?.type !== 'sequence') return;
  if (sampler.history === feature.name)
    refuse(['statistic'], "the sampler's history holds the items' ids. Put the statistic on an aligned feature.");
  if (isFed(spec, feature))
    refuse(
      ['statistic'],
      'counts input rows, and a sequence sampler reads this feature from its table alone. Remove it.',
    );
}
