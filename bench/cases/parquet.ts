import type { Case } from '../case.ts';
import { encodingTrial } from '../criteo/encoding-trial.ts';
import { parquetInput } from '../criteo/parquet-file.ts';
import { type EncodingWorkload, encodingWorkload } from '../criteo/workload.ts';
import { boundOn, timesFastestPeer } from '../target.ts';

export const parquetCase: Case<EncodingWorkload> = {
  name: 'parquet',
  summary: 'one Parquet file to batches; GB/s counts stored bytes',
  prepare: (settings) => encodingWorkload(parquetInput, settings),
  entrants: [
    { name: 'serrate', setUp: (workload, settings) => encodingTrial(workload, settings) },
    { name: 'polars+pyarrow', peer: true, python: 'criteo_parquet:encode_parquet' },
    { name: 'polars', peer: true, python: 'criteo_parquet:encode_parquet' },
    { name: 'pyarrow', peer: true, python: 'criteo_parquet:encode_parquet' },
  ],
  targets: [
    timesFastestPeer('serrate', { required: 2.5, goal: 5 }),
    boundOn(
      'serrate',
      { claim: 'peak memory of serrate', bound: 'at most', required: 400, unit: 'MiB' },
      ({ peakBytes }) => peakBytes.median / 2 ** 20,
    ),
  ],
};
