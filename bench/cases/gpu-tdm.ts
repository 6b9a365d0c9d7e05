import { onDevice } from '../gpu/sampling-case.ts';
import { tdmCase } from './tdm.ts';

export const gpuTdmCase = onDevice(tdmCase, (rows, { input, outputRows }) => rows * (outputRows / input.rows));
