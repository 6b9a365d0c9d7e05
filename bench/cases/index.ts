import type { Case } from '../case.ts';
import { arrowCase } from './arrow.ts';
import { exportMemoryCase } from './export-memory.ts';
import { fitCase } from './fit.ts';
import { gzipCase } from './gzip.ts';
import { memoryCase } from './memory.ts';
import { negativesCase } from './negatives.ts';
import { parquetCase } from './parquet.ts';
import { recordIoCase } from './recordio.ts';
import { sequenceListsCase, sequencesCase } from './sequences.ts';
import { servingCase } from './serving.ts';
import { shuffleCase } from './shuffle.ts';
import { tdmCase } from './tdm.ts';
import { textCase } from './text.ts';
import { tfRecordCase } from './tfrecord.ts';

/** Every case, in the order of the report. */
export const cases: Case[] = [
  fitCase,
  textCase,
  arrowCase,
  gzipCase,
  parquetCase,
  shuffleCase,
  memoryCase,
  sequencesCase,
  sequenceListsCase,
  servingCase,
  tdmCase,
  negativesCase,
  tfRecordCase,
  recordIoCase,
  exportMemoryCase,
];
