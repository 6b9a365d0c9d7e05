// Random specs over every kind of feature and Arrow type, each with rows that are valid under it.
import fc from 'fast-check';
import { columnsFor } from './feature-scenarios/columns.ts';
import { features, targets } from './feature-scenarios/features.ts';
import { NothingToFit } from './reference/statistics.ts';
import { fitReference } from './reference.ts';

const MAX_ROWS = 40;

const hasVocabulary = ({ ids }) => ids?.method === 'vocabulary';

/** Lets each later vocabulary use the one before it. */
function shareVocabularies(named) {
  return named.map((feature, index) => {
    const earlier = named.slice(0, index).findLast(hasVocabulary);
    const shares = hasVocabulary(feature) && earlier && earlier.keyType === feature.keyType;
    return shares ? { ...feature, ids: { method: 'vocabulary', shareWith: earlier.name } } : feature;
  });
}

function scenariosOver({ parts, target, shares }) {
  const columns = [['y', { type: 'int32', cell: fc.integer({ min: -1, max: 5 }) }]];
  const named = parts.map(([{ parts: _, ...feature }, own], index) => {
    const names = own.map((column) => `c${columns.push([`c${columns.length}`, column]) - 1}`);
    return { name: `f${index}`, ...feature, ...(own.length > 1 ? { columns: names } : { column: names[0] }) };
  });
  const spec = JSON.parse(JSON.stringify({ ...target, features: shares ? shareVocabularies(named) : named }));
  const types = Object.fromEntries(columns.map(([name, { type }]) => [name, type]));
  const row = fc.record(Object.fromEntries(columns.map(([name, { cell }]) => [name, cell])));
  const rows = fc.array(row, { minLength: 1, maxLength: MAX_ROWS, size: 'max' });
  return fc.record({ spec: fc.constant(spec), types: fc.constant(types), training: rows, holdout: rows });
}

function canBeFitted({ spec, training }) {
  try {
    return Boolean(fitReference(spec, training));
  } catch (error) {
    if (error instanceof NothingToFit) return false;
    throw error;
  }
}

/** `{ spec, types, training, holdout }`. With `printable`, the rows can be written as delimited text. */
export function featureScenarios(options) {
  const part = features(options).chain((feature) => {
    const count = feature.parts ?? 1;
    return fc.tuple(
      fc.constant(feature),
      fc.array(columnsFor(feature, options), { minLength: count, maxLength: count }),
    );
  });
  return fc
    .record({ parts: fc.array(part, { minLength: 1, maxLength: 4 }), target: targets, shares: fc.boolean() })
    .chain(scenariosOver)
    .filter(canBeFitted);
}
