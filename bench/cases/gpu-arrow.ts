import { addon } from '../../lib/addon/addon.ts';
import type { Case, Figures } from '../case.ts';
import { arrowInput, type EncodingWorkload, encodingWorkload } from '../criteo/workload.ts';
import { BATCH_SIZE, criteoJob } from '../gpu/criteo-job.ts';
import { gpuBesideCpu, ON_GPU } from '../gpu/trial.ts';
import { SIMULATED } from '../settings.ts';
import { boundOn } from '../target.ts';

/** Large enough to reach the link's limit, and together a third of a second of PCIe 5. */
const COPY_BYTES = 2 ** 28;
const COPIES = 64;
const COPY_LIMIT = 'GB/s of plain copies to the GPU';

function measureCopies(): Figures {
  return { [COPY_LIMIT]: (COPY_BYTES * COPIES) / addon().timeUploads(0, COPY_BYTES, COPIES) / 1e9 };
}

export const gpuArrowCase: Case<EncodingWorkload> = {
  name: 'gpu-arrow',
  summary: `a Criteo table in host memory to batches of ${BATCH_SIZE} rows that stay on the device`,
  prepare: (settings) => encodingWorkload(arrowInput, settings),
  entrants: gpuBesideCpu(
    (workload) => criteoJob(workload),
    async (_job, trial) => ({ finish: async () => (trial.device?.() === SIMULATED ? undefined : measureCopies()) }),
  ),
  targets: [
    boundOn(
      ON_GPU,
      { claim: 'speed on the GPU', bound: 'at least', required: 62, unit: 'M rows/s' },
      ({ rowsPerSecond }) => rowsPerSecond.median / 1e6,
    ),
    boundOn(
      ON_GPU,
      { claim: 'input bytes/s over the limit of copies to the GPU', bound: 'at least', required: 0.6 },
      ({ bytesPerSecond, figures }) => bytesPerSecond.median / 1e9 / figures[COPY_LIMIT].median,
    ),
  ],
};
