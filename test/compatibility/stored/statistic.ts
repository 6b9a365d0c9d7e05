// What fixtures/statistic was fitted on: whole as `encoder`, and in two shards as `parts`.
import { count, logOf, specOf, target } from '../../support/key-statistics.ts';

const keyOf = (row) => [row % 7, `a long key of ${row % 3}`, null][row % 3];

export const LOG = [...logOf('day=1/log', 40, keyOf), ...logOf('day=2/log', 30, keyOf)];
export const SPEC = specOf(target({ smoothing: 2 }), count());
