import { writingCase } from '../criteo/writing-case.ts';

export const toCsvCase = writingCase('csv', 'a plain text file to a CSV file of encoded rows', 2);
