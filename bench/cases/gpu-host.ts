import { inOrderCase, TEXT } from '../gpu/criteo-cases.ts';

export const gpuHostCase = inOrderCase('gpu-host', TEXT, 'host');
