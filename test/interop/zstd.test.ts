// Text and Arrow files that pyarrow compressed with zstd.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tableToIPC } from 'apache-arrow';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertBatches } from '../support/batch-assertions.ts';
import { collect } from '../support/batch-columns.ts';
import { clickRows, clickSpec, clickTable, clickText } from '../support/click-log.ts';
import { runProgram } from '../support/processes.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchFile, scratchFolder } from '../support/scratch.ts';

const COMPRESS = `
import os, sys, pyarrow as pa, pyarrow.feather as feather
os.chdir(sys.argv[1])
with pa.CompressedOutputStream("rows.csv.zst", "zstd") as out:
    out.write(open("rows.csv", "rb").read())
table = feather.read_table("rows.arrow")
feather.write_feather(table, "rows.feather", compression="zstd", compression_level=12, chunksize=7000)
with pa.ipc.new_stream("rows.arrows", table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as out:
    out.write_table(table)`;

const rows = clickRows(20_000);
const table = clickTable(rows);
const folder = scratchFolder({ 'rows.csv': clickText(rows), 'rows.arrow': tableToIPC(table, 'file') });
const { status, stderr } = runProgram([process.env.SERRATE_PYTHON, '-c', COMPRESS, folder]);
assert.is(status, 0, stderr);
const encoder = await fit(clickSpec, table);
const expected = await collect(encoder.batches(table));

for (const name of ['rows.csv.zst', 'rows.feather', 'rows.arrows']) {
  test(`${name} gives the batches of its table`, async () => {
    assertBatches(await collect(encoder.batches(join(folder, name))), expected);
  });

  test(`${name} is refused where a frame is spoilt`, () => {
    const bytes = readFileSync(join(folder, name));
    const frame = bytes.lastIndexOf(Buffer.from('28b52ffd', 'hex'));
    const file = scratchFile(name, bytes.fill(0xff, frame + 4, frame + 12));
    return assertRefused(() => collect(encoder.batches(file)), { code: 'BAD_DATA', file, words: ['zstd', 'corrupt'] });
  });
}

test.run();
