import type { PythonEntrant } from '../case.ts';

/** pyarrow, Polars and DuckDB, each doing this trial of `peers/criteo_trials.py`. */
export function criteoPeers(trial: 'fit_text' | 'encode_text' | 'encode_arrow'): PythonEntrant[] {
  return ['pyarrow', 'polars', 'duckdb'].map((name) => ({ name, peer: true, python: `criteo_trials:${trial}` }));
}
