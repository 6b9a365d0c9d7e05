import { createEncoder, fit } from 'serrate';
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

test('inspect escapes what a key would do to a terminal', async () => {
  const folder = scratchPath('encoder');
  const ids = { method: 'vocabulary' as const, values: ['a\u009b31m', 'x\u202ey'] };
  await (await createEncoder({ features: [{ name: 'k', kind: 'sparse', ids }] })).save(folder);
  assert.match(runSerrate(['inspect', folder]).stdout, '"a\\u{9b}31m", "x\\u{202e}y"');
});

test.run();
