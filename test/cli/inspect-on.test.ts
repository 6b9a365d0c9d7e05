import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { Binary, Table, tableToIPC, vectorFromArray } from 'apache-arrow';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { savedFolder } from '../support/fitted-parts.ts';
import { CHILD_LIMIT_MS, runSerrate } from '../support/processes.ts';
import { csv } from '../support/profiles.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';

const NAME = '<img src=x onerror="document.title=1">\u001b[2J';
const spec = {
  features: [
    { name: 'price', kind: 'dense' },
    { name: NAME, column: 'user', kind: 'sparse' },
    { name: 'pair', kind: 'sparse', columns: ['price', 'user'] },
  ],
};
const encoder = await fit(spec, csv('price\tuser', '1\tann', '2\t</script><b>'));
const folder = await savedFolder(encoder);
/** Each new key as it is stored, and as it is shown. */
const KEYS = [
  ['<!--<script>', '"<!--<script>"'],
  [`a"b'c\\&amp;$&`, String.raw`"a\"b'c\\&amp;$&"`],
  ['\u0000\u001b[31m\u202eé', String.raw`"\u{0}\u{1b}[31m\u{202e}é"`],
  [Buffer.from('caf\xe9', 'latin1'), String.raw`"caf\xe9"`],
];
const user = vectorFromArray([...KEYS.map(([key]) => Buffer.from(key)), Buffer.from('ann')], new Binary());
const input = scratchFile('new.arrow', tableToIPC(new Table({ user, price: vectorFromArray([1, 1, 1, 1, 1]) })));
const inspect = (flags, options) => runSerrate(['inspect', folder, '--on', input, ...flags], options);

test('--json prints the profile, and a rate at --max-unknown passes', async () => {
  const profile = JSON.parse(inspect(['--json', '--max-unknown', '0.8']).stdout);
  assert.equal(profile, await encoder.profile(input));
  const { unknownKeys } = profile.features.find(({ name }) => name === NAME);
  assert.equal(unknownKeys.at(-1), { key: 'caf\ufffd', hex: '636166e9', count: 1 });
});

test('above --max-unknown it prints the table, names the features and exits with 1', () => {
  const { stdout, stderr } = inspect(['--max-unknown', '79%', '--top', '4'], { status: 1 });
  for (const [, shown] of KEYS) assert.ok(stdout.includes(`${shown} (1)`), shown);
  assert.match(stdout, '"1" × "<!--<script>" (1)');
  assert.match(stdout, /^price +dense +50\.0% +0\.0% +0\.0% +1 \/ 1 \/ 1 \(fit 1 \/ 1 \/ 2\)$/m);
  assert.match(stderr, /2 features have over 79% .*"pair" \(80%\)/);
  assert.not.match(stdout + stderr, /[^\P{C}\n]/u);
});

test('a rate that is no share, and flags that need --on, are bad usage', () => {
  assert.match(inspect(['--max-unknown', '5'], { status: 2 }).stderr, '5%');
  assert.match(runSerrate(['inspect', folder, '--max-unknown', '0'], { status: 2 }).stderr, '--on');
});

test('--html replaces no input or earlier page, and a failed profile leaves none', () => {
  assert.match(inspect(['--html', input, '--overwrite'], { status: 2 }).stderr, 'destroy');
  assert.match(inspect(['--html', scratchFile('old.html', '')], { status: 1 }).stderr, 'overwrite');
  const page = scratchPath('page.html');
  runSerrate(['inspect', folder, '--on', csv('price,user', 'dear,ann'), '--html', page], { status: 1 });
  assert.not.ok(existsSync(page));
});

const page = scratchPath('page.html');
inspect(['--html', page]);

test("the page forbids all requests, and has users' text only as data", () => {
  const html = readFileSync(page, 'utf8');
  assert.match(html, `content="default-src 'none';`);
  const [data] = /(?<=id="profile">)[^<]*(?=<\/script>\n<script>)/.exec(html);
  const { name, unknownKeys, commonKeys } = JSON.parse(data).features.find(({ name }) => name.startsWith('<img'));
  assert.is(name, NAME.replace('\u001b', '\\u{1b}'));
  assert.equal(unknownKeys.map(({ key }) => key).sort(), KEYS.map(([, shown]) => shown).sort());
  assert.is(commonKeys.length, 2);
  assert.not.match(html.replace(data, ''), /onerror|<b>|<!--/);
});

/** With no network, which Chromium would otherwise call home on. */
const chromium = (...args) =>
  spawnSync('unshare', ['--map-root-user', '--net', 'chromium', ...args], {
    encoding: 'utf8',
    timeout: CHILD_LIMIT_MS,
    env: { PATH: process.env.PATH, HOME: scratchFolder() },
  });

(chromium('--version').status === 0 ? test : test.skip)('Chromium draws the charts, and shows keys as text', () => {
  const flags = ['--headless', '--no-sandbox', '--disable-gpu', '--disable-background-networking', '--no-first-run'];
  const shown = ['--window-size=1400,2000', '--enable-logging=stderr', '--dump-dom', pathToFileURL(page).href];
  const { stdout, stderr } = chromium(...flags, ...shown);
  // Chromium's own pages log too, such as of a slow network.
  const logged = stderr.split('\n').filter((line) => line.includes('CONSOLE') && !line.includes('source: chrome://'));
  assert.equal(logged, []);
  const body = stdout.slice(stdout.lastIndexOf('</script><nav>'));
  assert.is(body.match(/<canvas/g).length, 3);
  const asText = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  for (const text of [...KEYS.map(([, key]) => key), '"</script><b>"'])
    assert.ok(body.includes(`>${asText(text)}</td>`), text);
  assert.match(body, '<h2>&lt;img src=x');
});

test.run();
