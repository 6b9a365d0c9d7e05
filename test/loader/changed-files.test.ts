// A pass gives a file's old rows whole, or an error that names it: never some of each.
import {
  chmodSync,
  linkSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { createEncoder, SerrateError } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { denseOf } from '../support/batch-columns.ts';
import { withBlocks } from '../support/environment.ts';
import { ascending, numberedSource, numberedSpec, range } from '../support/numbered-sources.ts';

const ROWS = 3000;

const CHANGES = {
  'replaced by rename': (path, bytes) => {
    writeFileSync(`${path}.new`, bytes);
    renameSync(`${path}.new`, path);
  },
  rewritten: (path, bytes) => writeFileSync(path, bytes),
  'rewritten with its time put back': (path, bytes) => {
    const { atime, mtime } = statSync(path);
    writeFileSync(path, bytes);
    utimesSync(path, atime, mtime);
  },
};

const filesIn = (folder) =>
  readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));

for (const form of ['text', 'gzip', 'Parquet', 'Arrow files']) {
  for (const [change, apply] of Object.entries(CHANGES)) {
    for (const mode of ['eval', 'train']) {
      test(`${form} that is ${change} during ${mode}`, async () => {
        // The second part of each has as many rows and digits as the other's, and none in common.
        const [, path] = filesIn(numberedSource(form, [1000, ROWS]));
        const [, other] = filesIn(numberedSource(form, [5000, ROWS]));
        utimesSync(path, 1e9, 1e9);
        const encoder = await createEncoder(numberedSpec, { threads: 1 });
        const pass = { mode, batchSize: 10, shuffle: mode === 'train' && { rows: 50 } };
        const ids = [];
        const read = async () => {
          for await (const batch of encoder.batches(path, pass)) {
            if (ids.length === 0) apply(path, readFileSync(other));
            ids.push(...denseOf(batch, 'id'));
          }
        };
        const error = await withBlocks({ bytes: 256, rows: 16 }, read).catch((error) => error);
        assert.not(ids.some((id) => id < 1000 || id >= 1000 + ROWS));
        if (error === undefined) assert.equal(ascending(ids), range(1000 + ROWS, 1000));
        else
          assert.ok(error instanceof SerrateError && error.file === path && /changed/.test(error.message), error.stack);
      });
    }
  }
}

for (const form of ['text', 'gzip', 'Parquet', 'Arrow files']) {
  test(`${form} that gets another mode and another link is read whole`, async () => {
    const [path] = filesIn(numberedSource(form, [ROWS]));
    const encoder = await createEncoder(numberedSpec, { threads: 1 });
    const ids = [];
    await withBlocks({ bytes: 256, rows: 16 }, async () => {
      for await (const batch of encoder.batches(path, { batchSize: 10 })) {
        if (ids.length === 0) chmodSync(path, 0o400);
        if (ids.length === ROWS / 2) linkSync(path, `${path}.backup`);
        ids.push(...denseOf(batch, 'id'));
      }
    });
    assert.equal(ids, range(ROWS));
  });
}

test.run();
