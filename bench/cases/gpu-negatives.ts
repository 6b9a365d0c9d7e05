import { onDevice } from '../gpu/sampling-case.ts';
import { negativesCase } from './negatives.ts';

export const gpuNegativesCase = onDevice(
  negativesCase,
  (rows, { batchSize, negatives }) => rows + Math.ceil(rows / batchSize) * negatives,
);
