import { sequenceCase } from '../sequences/case.ts';

export const sequenceListsCase = sequenceCase('sequence-lists', 'lists', 'list<int64>');
