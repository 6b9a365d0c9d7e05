import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { clickRows, clickSpec, clickText } from '../support/click-log.ts';
import { CPU, digestsOf, fitParts, MIB, savedDigests, vocabulary } from '../support/fitted-parts.ts';
import { runSerrate } from '../support/processes.ts';
import { numbersFrom } from '../support/sampling-specs.ts';
import { contentsOf, scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';

const { addMemoryFlag } = await import(new URL('cli/flags.js', import.meta.resolve('serrate')).href);

const spec = scratchFile('spec.json', JSON.stringify(clickSpec));
const log = scratchFile('log.csv', clickText(clickRows(301)));

test('fit --shard and merge save the encoder of one fit', async () => {
  const [parts, out] = [scratchFolder(), scratchPath('encoder')];
  for (const [index, rows] of [151, 150].entries()) {
    const args = ['fit', log, '--spec', spec, '--shard', `${index}/2`, '--out', join(parts, `${index}`)];
    const { stdout, stderr } = runSerrate(args);
    assert.is(stdout, '');
    assert.match(stderr, `${rows} rows`);
  }
  assert.match(runSerrate(['merge', parts, '--out', out]).stderr, '301 rows');
  assert.equal(digestsOf(contentsOf(out)), await savedDigests(await fit(clickSpec, log, CPU)));
});

test('merge names a missing shard, and saves nothing', async () => {
  const [{ paths }, out] = [await fitParts(clickSpec, log, 3), scratchPath('encoder')];
  assert.match(runSerrate(['merge', paths[2], paths[0], '--out', out], { status: 1 }).stderr, 'shard 1 is missing');
  assert.equal(readdirSync(dirname(out)), []);
});

test('--shard refuses --extend and --device', () => {
  const args = ['--spec', spec, '--shard', '0/2', '--out', scratchPath('part')];
  assert.match(runSerrate(['fit', log, ...args, '--extend', 'old'], { status: 2 }).stderr, '--extend');
  assert.match(runSerrate(['fit', log, ...args, '--device', 'cpu'], { status: 2 }).stderr, '--device');
});

test('--memory-limit reaches fit and merge', async () => {
  const keysSpec = { features: [vocabulary('x')] };
  const keys = scratchFile('keys.csv', `x\n${numbersFrom(0, 40_000).join('\n')}\n`);
  const fitting = ['fit', keys, '--spec', scratchFile('spec.json', JSON.stringify(keysSpec))];
  const env = { ...process.env, TMPDIR: scratchPath('absent') };
  const { folder } = await fitParts(keysSpec, keys, 1);
  for (const command of [fitting, ['merge', folder]]) {
    const args = [...command, '--memory-limit', '1MiB', '--out', scratchPath('out')];
    assert.match(runSerrate(args, { status: 1, env }).stderr, 'TMPDIR');
  }
});

test('--memory-limit counts GiB and G in powers of 1,024, and GB in powers of 1,000', () => {
  // A process for each spelling would take seconds.
  const parse = addMemoryFlag({ option: (_flag, _help, parser) => parser });
  const sizes = { '2GiB': 2 ** 31, '2G': 2 ** 31, '2gib': 2 ** 31, '2Gi': 2 ** 31, '2GB': 2e9, '2gb': 2e9 };
  const more = { '1.5 MiB': 1.5 * MIB, '2048K': 2 * MIB, '1TiB': 2 ** 40, 3000000: 3e6, '3000000B': 3e6 };
  for (const [text, bytes] of Object.entries({ ...sizes, ...more })) assert.is(parse(text), bytes, text);
  for (const text of ['', 'lots', '-1G', '2GG', '1e9', '2,5G', '50%', 'GiB']) assert.throws(() => parse(text), /2GiB/);
});

test.run();
