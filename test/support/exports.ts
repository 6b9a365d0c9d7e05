// Inputs for the exports, and what they leave on disk.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { exportRecordIo, exportTfRecord } from 'serrate';
import * as assert from 'uvu/assert';
import { tableOf } from './arrow-tables.ts';
import { parquetOf } from './columnar-files.ts';
import { range } from './numbered-sources.ts';
import { assertRefused } from './refusals.ts';
import { scratchFile, scratchPath } from './scratch.ts';

const toScratch =
  (exporter) =>
  async ({ out = scratchPath('out'), ...options }) => ({ out, ...(await exporter({ ...options, out })) });

/** These export to a new folder unless given one, and add it to the result as `out`. */
export const tfRecords = toScratch(exportTfRecord);
export const recordIo = toScratch(exportRecordIo);

/** A table that both exports take without a spec. `customer` numbers the rows. */
export function ratingsTable(count, layout) {
  const rows = range(count).map((at) => ({ customer: at, product: at % 7, rating: (at % 10) / 2 }));
  return tableOf({ customer: 'int32', product: 'int64', rating: 'float32' }, rows, layout);
}

/** Such ratings as Parquet, with a late row group that cannot be decoded. */
export function corruptRatingsFile() {
  const bytes = parquetOf(ratingsTable(3000), { groupRows: 500 });
  const footerStart = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
  return scratchFile(
    'corrupt.parquet',
    bytes.fill(0xff, Math.floor(footerStart * 0.6), Math.floor(footerStart * 0.85)),
  );
}

/** Relative path → bytes, for each file below `folder`. */
export function treeOf(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.sort().map((name) => [name, readFileSync(join(folder, name))]));
}

export const namesIn = (folder) => Object.keys(treeOf(folder));

/** The export is refused as `assertRefused` describes, and leaves nothing at `out` or beside it. */
export async function assertNoExport(exporter, options, expected) {
  const out = scratchPath('out');
  await assertRefused(() => exporter({ ...options, out }), expected);
  assert.equal(readdirSync(dirname(out)), []);
}
