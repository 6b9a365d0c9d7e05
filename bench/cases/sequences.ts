import { sequenceCase } from '../sequences/case.ts';

export const sequencesCase = sequenceCase('sequences', 'text', 'utf8 joined by ";"');
