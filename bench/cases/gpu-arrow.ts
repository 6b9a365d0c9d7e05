import { ARROW, inOrderCase } from '../gpu/criteo-cases.ts';

export const gpuArrowCase = inOrderCase('gpu-arrow', ARROW);
