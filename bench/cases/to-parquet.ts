import { writingCase } from '../criteo/writing-case.ts';

export const toParquetCase = writingCase('parquet', 'a plain text file to a Parquet file of encoded rows', 3);
