import { TEXT, trainCase } from '../gpu/criteo-cases.ts';

export const gpuTextTrainCase = trainCase('gpu-text-train', TEXT);
