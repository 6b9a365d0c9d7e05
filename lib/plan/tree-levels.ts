import { SerrateError } from '../core/error.ts';
import { refuseAt } from '../spec/refusal.ts';
import type { TdmSampler } from '../spec/sampling-schema.ts';
import { fileOf, type Tables } from './tables.ts';

function roundHalfToEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 === 1 ? rounded - 1 : rounded;
}

/** The negatives for each level from the root, and how many middle levels a batch keeps. Throws where they do not fit the tree. */
export function levelsOf(
  { negativesPerLevel, keepRatio }: TdmSampler,
  { levelStarts }: Pick<Tables, 'levelStarts'>,
): { levelCounts: number[]; keptLevels: number } {
  const levels = levelStarts.length - 1;
  const levelCounts = Array.isArray(negativesPerLevel)
    ? negativesPerLevel
    : Array.from({ length: levels }, (_, level) => (level === 0 ? 0 : negativesPerLevel));
  if (levelCounts.length !== levels) {
    const cure = 'Give a count for each, from the root to the leaves, or one number for all.';
    refuseAt('sampler')(
      ['negativesPerLevel'],
      `has ${levelCounts.length} counts, and the tree ${levels} levels. ${cure}`,
    );
  }
  return { levelCounts, keptLevels: roundHalfToEven(keepRatio * (levels - 2)) };
}

/** A row's own node is never drawn, so a level needs two. */
export function checkDrawable(sampler: TdmSampler, tables: Tables, drawableNodes: Uint32Array): void {
  const { levelCounts, keptLevels } = levelsOf(sampler, tables);
  const isUsed = (level: number): boolean => keptLevels > 0 || level === levelCounts.length - 1;
  const level = levelCounts.findIndex((count, at) => count > 0 && isUsed(at) && drawableNodes[at] < 2);
  if (level < 0) return;
  const message =
    `nothing is left to draw on level ${level} of the tree: it has under two nodes that weigh more than 0. ` +
    'Give that level 0 in negativesPerLevel, or more nodes.';
  throw new SerrateError('BAD_DATA', message, { file: fileOf(tables.raw.items) });
}

/** The most rows that one input row becomes. */
export function mostRowsPerRow(sampler: TdmSampler, tables: Tables): number {
  const { levelCounts, keptLevels } = levelsOf(sampler, tables);
  const kept = levelCounts
    .slice(1, -1)
    .sort((a, b) => b - a)
    .slice(0, keptLevels);
  return [...kept, ...levelCounts.slice(-1)].reduce((total, count) => total + 1 + count, 0);
}
