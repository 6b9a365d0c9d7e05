import { readFile } from 'node:fs/promises';
import { tableFromIPC } from 'apache-arrow';
import type { Case } from '../case.ts';
import { gpuBesideCpu } from '../gpu/trial.ts';
import type { SamplingWorkload } from '../sampling/workload.ts';
import { negativesCase } from './negatives.ts';
import { tdmCase } from './tdm.ts';

/** The same workload, with its batches left on the device. The draws do not depend on the processor. */
function onDevice(
  { name, summary, prepare }: Case<SamplingWorkload>,
  outputRows: (inputRows: number, workload: SamplingWorkload) => number,
): Case<SamplingWorkload> {
  return {
    name: `gpu-${name}`,
    summary,
    prepare,
    entrants: gpuBesideCpu(async (workload, { seed }) => ({
      encoder: workload.encoder,
      table: tableFromIPC(await readFile(workload.input.path)),
      bytes: workload.input.bytes,
      options: { batchSize: workload.batchSize, mode: 'train', shuffle: false, seed },
      outputRows: (rows) => outputRows(rows, workload),
    })),
    targets: [],
  };
}

export const gpuTdmCase = onDevice(tdmCase, (rows, { input, outputRows }) => rows * (outputRows / input.rows));
export const gpuNegativesCase = onDevice(
  negativesCase,
  (rows, { batchSize, negatives }) => rows + Math.ceil(rows / batchSize) * negatives,
);
