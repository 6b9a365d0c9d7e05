import { nearest } from '../core/nearest.ts';
import type { Path } from '../core/validation.ts';
import type { Refuse } from '../ops/common.ts';
import { featureNamed, isFed } from './features.ts';
import { checkItemColumns } from './item-columns.ts';
import { firstRepeat, refuseAt } from './refusal.ts';
import type { NegativeSampler, Sampler, SequenceSampler } from './sampling-schema.ts';
import type { Feature, ResolvedSpec } from './schema.ts';

const refuse: Refuse = refuseAt('sampler');

function featureAt(spec: ResolvedSpec, name: string, path: Path): Feature {
  const guess = (): string | undefined =>
    nearest(
      name,
      spec.features.map((feature) => feature.name),
    );
  return featureNamed(spec, name) ?? refuse(path, `there is no feature "${name}". Did you mean "${guess()}"?`);
}

function featuresAt(spec: ResolvedSpec, names: string[], key: string): Feature[] {
  const repeat = firstRepeat(names);
  if (repeat >= 0) refuse([key, repeat], `"${names[repeat]}" is listed twice. Keep one.`);
  return names.map((name, at) => featureAt(spec, name, [key, at]));
}

function checkNegatives({ user, positives, hard, count }: NegativeSampler): void {
  if (user === undefined && (positives ?? hard) !== undefined) {
    refuse([positives ? 'positives' : 'hard'], 'needs "user", the column of user keys. Add it.');
  }
  if (user !== undefined && (positives ?? hard) === undefined) {
    refuse(['user'], 'has no effect without "positives" or "hard". Add one, or remove it.');
  }
  if (count === 0 && hard === undefined) refuse(['count'], 'is 0, so nothing would be drawn. Raise it, or add "hard".');
}

function checkSequences(spec: ResolvedSpec, sampler: SequenceSampler): void {
  const history = featureAt(spec, sampler.history, ['history']);
  const isPlain = history.kind === 'sparse' && !history.weighted && history.separator === undefined;
  if (history.sequence === undefined || !isPlain) {
    refuse(
      ['history'],
      `"${history.name}" must be a sparse sequence of one item a step, with no weights. Name another.`,
    );
  }
  const cut = new Set([sampler.history, ...sampler.aligned]);
  const stray = spec.features.find(
    ({ name, sequence }) => sequence?.alignedWith && cut.has(name) !== cut.has(sequence.alignedWith),
  );
  if (stray)
    refuse(['aligned'], `must hold both "${stray.name}" and the sequence that it is aligned with, or neither.`);
  if (isFed(spec, history)) refuse(['history'], 'is read from the input. Take it out of sampler.features.');
  for (const [at, feature] of featuresAt(spec, sampler.aligned, 'aligned').entries()) {
    const { name, sequence } = feature;
    if (feature === history || isFed(spec, feature)) {
      refuse(['aligned', at], `"${name}" is the history, or fed by the table. Remove it here.`);
    }
    if (
      sequence === undefined ||
      sequence.maxLength !== history.sequence.maxLength ||
      sequence.keep !== history.sequence.keep
    ) {
      refuse(
        ['aligned', at],
        `"${name}" must be a sequence with the history's "maxLength" and "keep". Make them agree.`,
      );
    }
  }
}

export function checkSampler(spec: ResolvedSpec, sampler: Sampler): void {
  featuresAt(spec, sampler.features, 'features');
  if (sampler.type === 'sequence') checkSequences(spec, sampler);
  checkItemColumns(spec);
  if (sampler.type === 'negative') checkNegatives(sampler);
  if (sampler.type === 'tdm' && Array.isArray(sampler.negativesPerLevel) && sampler.negativesPerLevel[0] !== 0) {
    refuse(['negativesPerLevel', 0], 'is for the root, which has no other node on its level. Make it 0.');
  }
}
