import { ARROW, trainCase } from '../gpu/criteo-cases.ts';

export const gpuArrowTrainCase = trainCase('gpu-arrow-train', ARROW);
