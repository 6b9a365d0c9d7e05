import { inOrderCase, TEXT } from '../gpu/criteo-cases.ts';

export const gpuTextCase = inOrderCase('gpu-text', TEXT);
