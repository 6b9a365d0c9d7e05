import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Case } from '../case.ts';
import { inputsAs } from '../criteo/workload.ts';
import type { Inputs } from '../data/input.ts';
import { ratingsInput } from '../export/ratings.ts';
import { exportTrial, toRecordIo } from '../export/trial.ts';
import type { Digest } from '../harness/digest.ts';
import { timesFastestPeer } from '../target.ts';

/** One in this many of `--rows` is exported: some seconds for the peer. */
const ROWS_DIVISOR = 32;
/** One export of so few rows is too short for Serrate to be timed on. */
const PASSES = 16;

async function digest(out: string): Promise<Digest> {
  const bytes = await readFile(join(out, 'train', 'train.protobuf'));
  return { exact: { 'train.protobuf': createHash('sha256').update(bytes).digest('hex') }, close: {} };
}

export const recordIoCase: Case<Inputs> = {
  name: 'recordio',
  summary: `ratings, from Arrow in memory to one RecordIO file; Serrate exports them ${PASSES} times a run`,
  prepare: (settings) => inputsAs(ratingsInput, { ...settings, rows: Math.ceil(settings.rows / ROWS_DIVISOR) }),
  entrants: [
    {
      name: 'serrate',
      setUp: (workload, settings) =>
        exportTrial(toRecordIo, workload, settings, { inMemory: true, passes: PASSES, digest }),
    },
    { name: 'sagemaker', peer: true, python: 'recordio_sagemaker:export', environment: 'export' },
  ],
  targets: [timesFastestPeer('serrate', { required: 50 })],
};
