// The passes behind `states.json`. Stored fixtures were made from them: only add.
import { cpSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { numberedSource } from '../../support/numbered-sources.ts';
import { scratchFolder } from '../../support/scratch.ts';

/** Each has a folder in `rows`. */
export const FILE_FORMS = ['text', 'gzip', 'Parquet', 'Arrow files'];
export const MEMORY_FORMS = ['tables', 'custom'];
export const PART_ROWS = [9, 8];

const ORDERING = { shuffle: { rows: 6 }, seed: 7, epoch: 2 };
export const PASSES = {
  ordered: { batchSize: 4 },
  shuffled: { ...ORDERING, batchSize: 4 },
  sharded: { ...ORDERING, batchSize: 2, ranks: 2 },
};
/** Each state was saved after this many batches. */
export const STEPS_TAKEN = 2;

const FILE_TIME_S = 1e9;

export const rowsFolder = (fixtures, form) => join(fixtures, 'rows', form.toLowerCase().replace(' ', '-'));

/** A state knows its files by their times, which git does not keep. So they are read from a dated copy. */
export function sourceOf(fixtures, form) {
  if (MEMORY_FORMS.includes(form)) return numberedSource(form, PART_ROWS);
  const folder = scratchFolder();
  cpSync(rowsFolder(fixtures, form), folder, { recursive: true });
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), FILE_TIME_S, FILE_TIME_S);
  return folder;
}
