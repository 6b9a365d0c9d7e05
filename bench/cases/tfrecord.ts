import type { Case } from '../case.ts';
import { inputsAs } from '../criteo/workload.ts';
import type { Inputs } from '../data/input.ts';
import { type Field, outbrainFields, outbrainInput } from '../export/outbrain.ts';
import { digestTfRecords as digest } from '../export/tfrecord-digest.ts';
import { exportTrial, PARTS, PREBATCH, toTfRecord } from '../export/trial.ts';
import { timesFastestPeer } from '../target.ts';

export const tfRecordCase: Case<Inputs & { fields: Field[]; prebatch: number; parts: number }> = {
  name: 'tfrecord',
  summary: `Outbrain's columns, from Arrow in memory to ${PARTS} files of ${PREBATCH}-row Examples`,
  prepare: async (settings) => ({
    ...(await inputsAs(outbrainInput, settings)),
    fields: outbrainFields(),
    prebatch: PREBATCH,
    parts: PARTS,
  }),
  entrants: [
    {
      name: 'serrate',
      setUp: (workload, settings) => exportTrial(toTfRecord, workload, settings, { inMemory: true, digest }),
    },
    { name: 'tensorflow', peer: true, python: 'tfrecord_tensorflow:export', environment: 'export' },
  ],
  targets: [timesFastestPeer('serrate', { required: 5 })],
};
