import type { Case } from '../case.ts';
import { readTable } from '../data/tables.ts';
import type { SamplingWorkload } from '../sampling/workload.ts';
import { gpuBesideCpu } from './trial.ts';

/** The same workload, with its batches left on the device. The draws do not depend on the processor. */
export function onDevice(
  { name, summary, prepare }: Case<SamplingWorkload>,
  outputRows: (inputRows: number, workload: SamplingWorkload) => number,
): Case<SamplingWorkload> {
  return {
    name: `gpu-${name}`,
    summary,
    prepare,
    entrants: gpuBesideCpu(async (workload: SamplingWorkload, { seed }) => ({
      encoder: workload.encoder,
      source: await readTable(workload.input.path),
      rows: workload.input.rows,
      bytes: workload.input.bytes,
      options: [{ batchSize: workload.batchSize, mode: 'train' as const, shuffle: false, seed }],
      outputRows: (rows: number) => outputRows(rows, workload),
    })),
    targets: [],
  };
}
