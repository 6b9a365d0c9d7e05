// Outputs that only a profile has: they tell which keys the encoder's tables lack.
import { partsOf } from '../../ops/term.ts';
import type { Join } from '../../plan/joins.ts';
import type { Model } from '../../plan/model.ts';
import type { Output } from '../../plan/outputs.ts';
import type { Plan } from '../../plan/plan.ts';

/** The row that a join gives an input row which matches none. */
const NO_ROW = 2 ** 32 - 1;

/** The same model, with joins that accept an unmatched row. */
export function withLenientJoins(model: Model): Model {
  return { ...model, joins: model.joins?.map((join) => ({ ...join, spec: { ...join.spec, unmatched: 'missing' } })) };
}

/** For each join that the plan reads, its rows' numbers as ids, of which the one that is no row is unknown. */
export function joinProbes({ joins = [] }: Model, { outputs }: Plan): { join: Join; output: Output }[] {
  const terms = [...partsOf(outputs.flatMap(({ terms = [] }) => terms))];
  return joins.flatMap((join, place) => {
    const rows = terms.find((term) => 'op' in term && term.op.op === 'joinRows' && term.op.index === join.index);
    if (rows === undefined) return [];
    const name = `joins[${place}]`;
    const encoder = { op: 'identity', type: 'int64', keys: { keyType: 'integer' }, size: NO_ROW } as const;
    const column = { columns: [name], terms: [rows] };
    return { join, output: { name, role: 'key', type: 'int64', ...column, encoder, tableSize: NO_ROW } };
  });
}

/** For an output that encodes a statistic, one that only looks for its keys. */
export function statisticProbe(output: Output): Output | undefined {
  const lookup = output.statistic?.fitted?.lookup;
  if (lookup?.op !== 'lookup') return undefined;
  const encoder = { ...lookup, keys: { keyType: lookup.keys.keyType } };
  return { ...output, type: 'int32', statistic: undefined, encoder };
}
