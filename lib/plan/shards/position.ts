import { SerrateError } from '../../core/error.ts';
import { damagedState, type LoaderState, readState, type Stage, type State, writeState } from './state.ts';
import { MOST_WINDOW_ROWS } from './window.ts';

/** The options of a loader that decide which rows it reads, and in what order. */
interface OrderSettings {
  mode: string;
  batchSize: number;
  dropRemainder: boolean;
  shuffle?: boolean | { rows?: number };
  seed?: number;
  epoch?: number;
  shard?: { count: number };
  resume?: unknown;
}

function continues(last: Stage, next: Stage): boolean {
  return (
    last.ranks === next.ranks &&
    (next.ranks === 1 || (last.batchSize === next.batchSize && last.dropRemainder === next.dropRemainder))
  );
}

/** Where a pass starts. Its last stage is the pass's own, and moves on with each batch. `digestWhere` is called only to resume. */
export function startingState(settings: OrderSettings, digestWhere?: () => string | undefined): State {
  const { shuffle = settings.mode === 'train', seed, epoch, shard, batchSize, dropRemainder, resume } = settings;
  const givenRows = typeof shuffle === 'object' ? shuffle.rows : undefined;
  const stage = { ranks: shard?.count ?? 1, batchSize, dropRemainder, steps: 0, rows: 0 };
  if (resume === undefined) {
    return {
      seed: seed ?? 0,
      epoch: epoch ?? 0,
      windowRows: shuffle ? (givenRows ?? MOST_WINDOW_ROWS) : 0,
      ...(shuffle && givenRows === undefined && { isWindowProvisional: true }),
      parts: null,
      stages: [stage],
    };
  }

  const saved = readState(resume);
  const refuse = (name: string, was: unknown): never => {
    throw new SerrateError(
      'INCOMPATIBLE',
      `the state was saved with ${name} ${was}. Use the same, or start afresh without resume.`,
    );
  };
  if (seed !== undefined && seed !== saved.seed) refuse('seed', saved.seed);
  if (epoch !== undefined && epoch !== saved.epoch) refuse('epoch', saved.epoch);
  if (Boolean(shuffle) !== saved.windowRows > 0 || (givenRows ?? saved.windowRows) !== saved.windowRows) {
    refuse('shuffle', saved.windowRows === 0 ? 'off' : `{rows: ${saved.windowRows}} (or mode "train")`);
  }
  const where = digestWhere?.();
  if (where !== saved.where)
    refuse(saved.where === undefined ? 'no' : where === undefined ? 'a' : 'another', '"where"');
  const stages = [...saved.stages];
  const last = stages.at(-1);
  if (last === undefined || !continues(last, stage)) stages.push(stage);
  if (givenRows !== undefined) delete saved.isWindowProvisional;
  return { ...saved, stages };
}

export function advance({ stages }: State, sourceRows: number): void {
  const stage = stages[stages.length - 1];
  stage.steps++;
  // Several ranks may have had different counts, and must have the same state.
  if (stage.ranks === 1) stage.rows += sourceRows;
}

export function stepsTaken({ stages }: State): number {
  return stages.reduce((total, { steps }) => total + steps, 0);
}

/** The steps and rows of a state's last stage, and the steps of all its stages. */
export interface Place {
  steps: number;
  rows: number;
  taken: number;
}

export function placeOf(state: State): Place {
  const { steps, rows } = state.stages[state.stages.length - 1];
  return { steps, rows, taken: stepsTaken(state) };
}

/** The state at another place of the same pass. */
export function stateAt(saved: unknown, { steps, rows, taken }: Place): LoaderState {
  const state = readState(saved);
  Object.assign(state.stages[state.stages.length - 1], { steps, rows });
  if (stepsTaken(state) === taken) return writeState(state);
  throw damagedState();
}
