import { mkdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { partName } from '../../sinks/destination.ts';
import type { Source } from '../../spec/source.ts';
import { completing } from '../../storage/contents.ts';
import { discard, newDraftPath } from '../../storage/local-draft.ts';
import { refuseInputAsOutput } from '../../storage/overlap.ts';
import { type StagedFile, type StagedFolder, storageOf } from '../../storage/storage.ts';
import { failing } from '../../storage/system-error.ts';
import { cutHistories } from './cut.ts';
import { type HistoryOptions, type HistorySettings, settingsOf } from './options.ts';
import { checkDuckDb, sortEvents } from './sort.ts';
import { stageEvents } from './stage.ts';

export interface Histories {
  /** Those that were grouped. */
  events: number;
  users: number;
  /** Skipped under `onBadRow`. */
  badRows: number;
  /** Left out by `where`. */
  filteredRows: number;
  /** Under `holdOut`: of `train`, then of any `validate`, then of `test`. */
  files: { path: string; rows: number }[];
}

const PART = partName(0, 'parquet');
/** For each `holdOut`. */
const FOLDERS = [[''], ['train/', 'test/'], ['train/', 'validate/', 'test/']];
const OWNER_ONLY = 0o700;

const owns = (name: string): boolean => FOLDERS.flat().some((folder) => name === folder + PART);

/** The folder is removed afterwards, or as the process ends. */
async function withScratchFolder<T>(use: (path: string) => Promise<T>): Promise<T> {
  const fail = failing('sort the events in this folder (TMPDIR)', tmpdir());
  const path = await newDraftPath(resolve(tmpdir(), 'serrate-histories')).catch(fail);
  try {
    await mkdir(path, OWNER_ONLY).catch(fail);
    return await use(path);
  } finally {
    await discard(path);
  }
}

async function build(
  events: Source,
  settings: HistorySettings,
  folder: StagedFolder,
  scratch: string,
): Promise<Histories> {
  const { out, holdOut, signal } = settings;
  const [unsorted, sorted] = [join(scratch, 'events'), join(scratch, 'sorted')];
  const staged = await stageEvents(events, unsorted, settings);
  await sortEvents(unsorted, sorted, staged, settings);
  await rm(unsorted);

  const names = FOLDERS[holdOut].map((within) => within + PART);
  const opened: StagedFile[] = [];
  try {
    for (const name of names) opened.push(await folder.createFile(name));
    const { users, rows } = await cutHistories(sorted, staged, opened.toReversed(), settings);
    signal?.throwIfAborted();
    const storage = await storageOf(out);
    const files = names.map((name, at) => ({ path: storage.join(out, name), rows: rows[holdOut - at] }));
    return { events: staged.rows, users, badRows: staged.badRows, filteredRows: staged.filteredRows, files };
  } catch (error) {
    await Promise.all(opened.map((file) => file.abort()));
    throw error;
  }
}

/** Groups a log of any size by user, in order of time, into Parquet. It needs the package `@duckdb/node-api`. */
export async function buildHistories(events: Source, options: HistoryOptions): Promise<Histories> {
  const settings = settingsOf(options);
  const { out, overwrite, signal } = settings;
  signal?.throwIfAborted();
  checkDuckDb();
  await refuseInputAsOutput(out, [events]);
  const storage = await storageOf(out);
  return completing(await storage.createFolder(out, { overwrite, owns }), (folder) =>
    withScratchFolder((scratch) => build(events, settings, folder, scratch)),
  );
}
