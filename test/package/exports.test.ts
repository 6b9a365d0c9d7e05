import * as serrate from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runScript } from '../support/processes.ts';
import { errorOf } from '../support/refusals.ts';

const EXPORTS = [
  'SerrateError',
  'buildHistories',
  'buildTree',
  'createEncoder',
  'doctor',
  'exportRecordIo',
  'exportTfRecord',
  'fit',
  'fitShard',
  'inferSpec',
  'loadEncoder',
  'merge',
  'openWriter',
  'presets',
  'retrieve',
];

test('the package exports its public surface and nothing else', () => {
  assert.equal(Object.keys(serrate).sort(), EXPORTS);
});

test('CommonJS can require the package and encode', () => {
  const script = `
    const { tableFromArrays } = require('apache-arrow');
    const { fit } = require('serrate');
    const table = tableFromArrays({ x: Int32Array.of(7, 9, 9) });
    fit({ features: [{ name: 'x', kind: 'sparse' }] }, table)
      .then((encoder) => console.log(encoder.encodeSync(table).sparse.values.join()));
  `;
  assert.is(runScript(script, { type: 'commonjs' }), '3,2,2');
});

test('a SerrateError is an Error that bears its name', async () => {
  const error = await errorOf(() => serrate.createEncoder({}));
  assert.instance(error, serrate.SerrateError);
  assert.instance(error, Error);
  assert.is(error.name, 'SerrateError');
});

test.run();
