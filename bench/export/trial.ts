import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { exportRecordIo, exportTfRecord, presets, type Source } from 'serrate';
import type { Trial } from '../case.ts';
import type { Inputs } from '../data/input.ts';
import { readTable } from '../data/tables.ts';
import type { Digest } from '../harness/digest.ts';
import type { Settings } from '../settings.ts';

/** The defaults of `exportTfRecord`, which its peer is given too. */
export const PREBATCH = 4096;
export const PARTS = 6;

/** Exports a training split to the folder `out`, and gives the count of rows that it wrote. */
export type Export = (train: Source, out: string, threads: number) => Promise<number>;

export const toTfRecord: Export = async (train, out, threads) => {
  const options = { spec: presets.outbrain(), prebatch: PREBATCH, parts: PARTS };
  const written = await exportTfRecord({ train, out, ...options, device: 'cpu', threads });
  return written.train.rows + written.train.remainderRows;
};

export const toRecordIo: Export = async (train, out, threads) =>
  (await exportRecordIo({ train, out, device: 'cpu', threads })).train.rows;

interface Options {
  /** Whether the input, an Arrow file, is read into memory beforehand. Otherwise the export reads it. */
  inMemory: boolean;
  /** How many whole exports one run makes. */
  passes?: number;
  digest?(out: string): Promise<Digest>;
}

/** Each run, like each of `peers/export_trial.py`, first removes the files of the one before. */
export async function exportTrial(write: Export, inputs: Inputs, settings: Settings, options: Options): Promise<Trial> {
  const { inMemory, passes = 1, digest } = options;
  const folder = join(settings.scratch, 'exports');
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder);
  const open = async (path: string) => (inMemory ? readTable(path) : path);
  const source = await open(inputs.input.path);
  const outOf = (pass: number) => join(folder, `pass-${pass}`);

  return {
    rows: passes * inputs.input.rows,
    bytes: passes * inputs.input.bytes,
    warmUp: async () => write(await open(inputs.warmUp.path), join(folder, 'warm-up'), settings.threads),
    async run() {
      let rows = 0;
      for (let pass = 0; pass < passes; pass++) rows += await write(source, outOf(pass), settings.threads);
      return rows;
    },
    digest: digest && (() => digest(outOf(passes - 1))),
  };
}
