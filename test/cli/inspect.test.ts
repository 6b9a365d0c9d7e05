import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { clickRows, clickSpec, clickTable } from '../support/click-log.ts';
import { runSerrate } from '../support/processes.ts';
import { fitReference } from '../support/reference.ts';
import { scratchPath } from '../support/scratch.ts';

const rows = clickRows(250);
const { tableSizes } = fitReference(clickSpec, rows);

async function inspect(...flags) {
  const folder = scratchPath('encoder');
  await (await fit(clickSpec, clickTable(rows))).save(folder);
  return runSerrate(['inspect', folder, ...flags]).stdout;
}

test('inspect --json gives the rows fitted, and each feature with its table size', async () => {
  const report = JSON.parse(await inspect('--json'));
  assert.is(report.rows, 250);
  assert.equal(
    report.features.map(({ name, kind, tableSize }) => [name, kind, tableSize ?? undefined]),
    clickSpec.features.map(({ name, kind }) => [name, kind, tableSizes[name]]),
  );
});

test('inspect prints each table size beside its name', async () => {
  const text = await inspect();
  for (const [name, size] of Object.entries(tableSizes)) assert.match(text, new RegExp(`\\b${name}\\b.*\\b${size}\\b`));
});

test.run();
