import type { Entrant } from '../case.ts';
import type { Measurement } from './measure.ts';

export interface Spread {
  median: number;
  min: number;
  max: number;
}

/** All the runs of one entrant. */
export interface Result {
  entrant: string;
  peer: boolean;
  device: string;
  versions?: Record<string, string>;
  rows: number;
  bytes: number;
  seconds: Spread;
  rowsPerSecond: Spread;
  bytesPerSecond: Spread;
  peakBytes: Spread;
  figures: Record<string, Spread>;
}

export function summarise(entrant: Entrant, runs: Measurement[]): Result {
  const { device, versions, rows, bytes, figures = {} } = runs[0];
  const figureOf = (name: string) => spreadOf(runs.flatMap((run) => run.figures?.[name] ?? []));
  return {
    entrant: entrant.name,
    peer: entrant.peer ?? false,
    device,
    versions,
    rows,
    bytes,
    seconds: spreadOf(runs.map((run) => run.seconds)),
    rowsPerSecond: spreadOf(runs.map((run) => run.rows / run.seconds)),
    bytesPerSecond: spreadOf(runs.map((run) => run.bytes / run.seconds)),
    peakBytes: spreadOf(runs.map((run) => run.peakBytes)),
    figures: Object.fromEntries(Object.keys(figures).map((name) => [name, figureOf(name)])),
  };
}

export function spreadOf(values: number[]): Spread {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const median = (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
  return { median, min: sorted[0], max: sorted[sorted.length - 1] };
}
