import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createEncoder, presets } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packageRoot, runProgram } from '../support/processes.ts';
import { assertRefused } from '../support/refusals.ts';
import { scratchPath } from '../support/scratch.ts';

/** The bundle for a GPU host has neither the schema, its script nor the validator. */
const isCheckout = existsSync(`${packageRoot}scripts/schema.ts`);
const testInCheckout = isCheckout ? test : test.skip;

const require = createRequire(import.meta.url);
const schema = isCheckout && require('serrate/spec.schema.json');
const isValid = isCheckout && new (require('ajv'))({ allowUnionTypes: true }).compile(schema);
const sparse = (keys) => ({ features: [{ name: 'x', kind: 'sparse', ...keys }] });

testInCheckout('the shipped schema is current', () => {
  const path = scratchPath('spec.schema.json');
  const { status, stderr } = runProgram([process.execPath, '--import', 'tsx', 'scripts/schema.ts', path]);
  assert.is(status, 0, stderr);
  assert.equal(schema, JSON.parse(readFileSync(path, 'utf8')), 'spec.schema.json is stale. Run "npm run schema".');
});

const GOOD = {
  'a preset': presets.criteo(),
  'a spec that leaves every default out': sparse({}),
  'a spec that names its schema': { $schema: './node_modules/serrate/spec.schema.json', ...sparse({}) },
  'keys with their ids': sparse({ ids: { method: 'vocabulary', values: { a: 2 }, unknown: { id: 0 } } }),
  'a weighted sequence': sparse({ weighted: true, separator: '|', sequence: { maxLength: 5 } }),
  'derived labels': { labels: ['y', { name: 'liked', column: 'rating', atLeast: 4 }], ...sparse({}) },
};
for (const [name, spec] of Object.entries(GOOD)) {
  testInCheckout(`the schema accepts ${name}`, () => assert.ok(isValid(spec), JSON.stringify(isValid.errors)));
}

const BAD = {
  'no features': { features: [] },
  'an unknown key': { lables: ['y'], ...sparse({}) },
  'a misspelt option': sparse({ ids: { method: 'vocabulary', mincount: 3 } }),
  'an unknown kind': sparse({ kind: 'embedding' }),
  'a key of the other kind': sparse({ width: 2 }),
  'a hash with no buckets': sparse({ ids: { method: 'hash' } }),
  'an id that is text': sparse({ ids: { method: 'vocabulary', values: { a: 'b' } } }),
  'a quote as the delimiter': { input: { delimiter: '"' }, ...sparse({}) },
};
for (const [name, spec] of Object.entries(BAD)) {
  testInCheckout(`the schema refuses ${name}, as Serrate does`, async () => {
    assert.not.ok(isValid(spec));
    await assertRefused(() => createEncoder(spec), { code: 'BAD_SPEC' });
  });
}

test.run();
