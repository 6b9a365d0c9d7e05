import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readlinkSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { tableFromArrays } from 'apache-arrow';
import { fit, fitShard, merge } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { tableOf } from '../support/arrow-tables.ts';
import { seededRandom } from '../support/click-log.ts';
import { withEnvironment } from '../support/environment.ts';
import { assertSameEncoder, CPU, fitParts, MIB, savedDigests, vocabulary } from '../support/fitted-parts.ts';
import { CHILD_LIMIT_MS, packageRoot } from '../support/processes.ts';
import { assertRefused, errorOf } from '../support/refusals.ts';
import { arrowOf, negativeSpec, numbersFrom } from '../support/sampling-specs.ts';
import { scratchFolder, scratchPath } from '../support/scratch.ts';
import { until } from '../support/until.ts';

const ROWS = 40_000;
const LIMITED = { ...CPU, memoryLimit: MIB };
const TYPES = { short: 'utf8', long: 'utf8', number: 'int64', mixed: 'utf8' };
const ODD_KEYS = ['', '\0', 'a\0', '12345678', '123456789', '007', '-7', '日本', 'long'.repeat(20_000)];

/** Most keys come once or twice, so that counts tie, and a few so often that every spill holds them. */
function logOf(seed, count = ROWS) {
  const random = seededRandom(seed);
  const draw = () => Math.floor(random() < 0.3 ? 300 ** random() : random() * 3 * ROWS);
  const spellings = [String, (key) => `k${key}`, (key) => `the same first bytes ${key}`];
  const rows = Array.from({ length: count }, (_, row) => ({
    short: row % 50 === 0 ? null : (Math.imul(draw(), 0x9e3779b1) >>> 0).toString(16),
    long: `https://shop.example/item/${draw()}`,
    number: BigInt(draw()) * 10n ** BigInt(row % 14) - 5n,
    mixed: row % 1000 === 0 ? ODD_KEYS[(row / 1000) % ODD_KEYS.length] : spellings[row % 3](draw()),
  }));
  return { rows, table: tableOf(TYPES, rows, { cuts: [count / 4, count / 2] }) };
}

const { rows, table } = logOf(1);
const everyColumn = { features: Object.keys(TYPES).map((name) => vocabulary(name, {}, { fill: '' })) };
const numberSpec = { features: [vocabulary('x')] };
const numbers = (count) => tableFromArrays({ x: Int32Array.from({ length: count }, (_, row) => row * 7) });

const withNoDisk = (action) => withEnvironment({ TMPDIR: scratchPath('absent') }, action);
const assertSpills = (action) =>
  withNoDisk(() => assertRefused(action, { code: 'IO', words: ['absent', 'TMPDIR', 'memoryLimit'] }));

async function assertAsUnlimited(spec, source, options = {}, threadCounts = [1, 3]) {
  const expected = await savedDigests(await withNoDisk(() => fit(spec, source, { ...CPU, ...options })));
  for (const threads of threadCounts) {
    const limited = () => fit(spec, source, { ...LIMITED, ...options, threads });
    await assertSpills(limited);
    assert.equal(await savedDigests(await limited()), expected, `with ${threads} threads`);
  }
}

test('spilled keys are numbered by falling count, and then by their bytes', async () => {
  const counts = new Map();
  for (const { mixed } of rows) counts.set(mixed, (counts.get(mixed) ?? 0) + 1);
  // UTF-16 and UTF-8 put these keys in the same order.
  const expected = [...counts].sort(([a, m], [b, n]) => n - m || (a < b ? -1 : 1));
  const encoder = await fit({ features: [vocabulary('mixed', {}, { fill: '' })] }, table, LIMITED);
  const { topKeys, distinctKeys } = encoder.inspect({ top: ROWS }).features[0];
  assert.equal([topKeys.length, distinctKeys], [counts.size, counts.size]);
  const isWrong = ({ key, id, count }, at) => key !== expected[at][0] || count !== expected[at][1] || id !== at + 2;
  assert.is(topKeys.findIndex(isWrong), -1);
});

const SPECS = {
  'short keys': [vocabulary('short')],
  'long keys': [vocabulary('long')],
  numbers: [vocabulary('number')],
  minCount: [vocabulary('short', { minCount: 2 }), vocabulary('long', { minCount: ROWS })],
  'maxSize within a tie': [vocabulary('mixed', { maxSize: 9000 }), vocabulary('number', { maxSize: 1 })],
  'a shared vocabulary': [vocabulary('mixed', { minCount: 2 }), vocabulary('number', { shareWith: 'mixed' })],
  'a cross': [vocabulary('both', {}, { columns: ['short', 'number'] })],
  'large and tiny vocabularies': [
    ...everyColumn.features,
    vocabulary('letters', {}, { column: 'short', separator: 'a' }),
    vocabulary(
      'folders',
      { maxSize: 5 },
      { column: 'long', sequence: { delimiter: '/', maxLength: 1, keep: 'first' } },
    ),
  ],
};
for (const [name, features] of Object.entries(SPECS))
  test(`a limit changes no byte of the encoder: ${name}`, () => assertAsUnlimited({ features }, table));

test('nor with portable code, many threads or many vocabularies', async () => {
  await withEnvironment({ SERRATE_SIMD: 'off' }, () => assertAsUnlimited(numberSpec, numbers(ROWS), {}, [16]));
  const features = numbersFrom(0, 40).map((at) => vocabulary(`x${at}`, { maxSize: 100 + at }, { column: 'x' }));
  await assertAsUnlimited({ features }, numbers(3000), {}, [2]);
});

test('nor where each partition must be cut again', () =>
  assertAsUnlimited({ features: [vocabulary('x', { maxSize: 50_000 })] }, numbers(1_000_000), {}, [2]));

test('nor when extending', async () => {
  const spec = { features: [vocabulary('short'), vocabulary('long', { maxSize: 30_000 })] };
  await assertAsUnlimited(spec, table, { extend: await fit(spec, logOf(2, ROWS / 2).table, LIMITED) }, [2]);
});

test("nor with a sampler's keys and popularity", async () => {
  const ids = numbersFrom(0, 20_000);
  const items = arrowOf({ item: ids.map((id) => id * 14), brand: ids.map((id) => `a brand named ${id % 15_000}`) });
  const spec = negativeSpec(
    { items, count: 2, features: ['item', 'brand'], weight: { countPower: 0.75 } },
    { features: [vocabulary('item', { minCount: 3 }), vocabulary('brand', { minCount: 3 })] },
  );
  const clicks = tableFromArrays({ item: Int32Array.from({ length: ROWS }, (_, row) => (row % 17_000) * 14) });
  await assertAsUnlimited(spec, clicks, {}, [2]);
});

test('fitShard and merge keep to a limit too', async () => {
  const spec = { features: [vocabulary('mixed', {}, { fill: '' }), vocabulary('number', { minCount: 2 })] };
  const out = scratchPath('part');
  await assertSpills(() => fitShard(spec, table, { memoryLimit: MIB, shard: { index: 0, count: 2 }, out }));
  const { folder } = await fitParts(spec, table, 2, { memoryLimit: MIB });
  await assertSpills(() => merge(folder, LIMITED));
  await assertSameEncoder(await merge(folder, LIMITED), await fit(spec, table, CPU));
});

test('counts that are well within a limit need no disk', () =>
  withNoDisk(async () => {
    // Each thread adds tables, so the default count would make this depend on the machine.
    assert.is((await fit(numberSpec, numbers(1000), { ...LIMITED, threads: 2 })).tableSizes.x, 1002);
    for (const memoryLimit of [64 * MIB + 0.5, 2 ** 40, 1e30, Infinity])
      assert.is((await fit(numberSpec, numbers(ROWS), { ...CPU, memoryLimit })).tableSizes.x, ROWS + 2);
  }));

test('a limit that is no count of bytes from 1 MiB is refused', async () => {
  for (const memoryLimit of [0, -1, MIB - 1, Number.NaN, '2GiB', null, 1n << 30n]) {
    const expected = { code: 'BAD_OPTION', words: ['memoryLimit', '1 MiB'] };
    await assertRefused(() => fit(numberSpec, numbers(1), { memoryLimit }), expected);
    await assertRefused(() => merge('parts', { memoryLimit }), expected);
  }
});

test("the default follows the free memory and the container's limit", async () => {
  const real = [os.freemem, process.constrainedMemory];
  const fitWith = (freeBytes, containerBytes) => {
    [os.freemem, process.constrainedMemory] = [() => freeBytes, () => containerBytes];
    syncBuiltinESMExports();
    return fit(numberSpec, numbers(ROWS), CPU);
  };
  try {
    await assertSpills(() => fitWith(2 * MIB + 1, 0));
    await assertSpills(() => fitWith(2 ** 40, 2 * MIB));
    for (const none of [0, undefined, 2 ** 64]) await withNoDisk(() => fitWith(2 ** 40, none));
  } finally {
    [os.freemem, process.constrainedMemory] = real;
    syncBuiltinESMExports();
  }
});

const testOnLinux = process.platform === 'linux' ? test : test.skip;

function filesOpenIn(folder, pid = 'self') {
  return readdirSync(`/proc/${pid}/fd`).filter((descriptor) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${descriptor}`).startsWith(folder);
    } catch {
      return false; // It was closed meanwhile.
    }
  }).length;
}

/** Where the file system cannot make a nameless file, it has a name for a moment. */
async function spillStarted(folder, pid) {
  await until(
    () => filesOpenIn(folder, pid) > 0 && readdirSync(folder).length === 0,
    () => `nothing was spilled, or it has a name: ${readdirSync(folder)}`,
  );
  assert.is(filesOpenIn(folder, pid), 1);
}

const stopped = new Error('stopped');
/** Each gives the rows that follow the spill, and the error that the fit must end with. */
const ENDINGS = {
  success: [() => [], undefined],
  'bad data': [() => tableFromArrays({ x: Float64Array.of(0.5) }).batches, 'BAD_DATA'],
  'an abort': [(controller) => controller.abort(stopped) ?? [], stopped],
  "the source's failure": [() => Promise.reject(stopped), stopped],
};
for (const [name, [rest, expected]] of Object.entries(ENDINGS)) {
  testOnLinux(`the spill file has no name, and is closed after ${name}`, async () => {
    const [folder, controller] = [scratchFolder(), new AbortController()];
    async function* source() {
      yield* numbers(4 * ROWS).batches;
      await spillStarted(folder);
      yield* await rest(controller);
    }
    const run = () =>
      withEnvironment({ TMPDIR: folder }, () => fit(numberSpec, source(), { ...LIMITED, signal: controller.signal }));
    const error = expected === undefined ? void (await run()) : await errorOf(run);
    assert.is(error?.code ?? error, expected);
    assert.equal([filesOpenIn(folder), readdirSync(folder)], [0, []]);
  });
}

testOnLinux('a killed fit leaves no file', async () => {
  const folder = scratchFolder();
  const script = `import { fit } from 'serrate';
    import { tableFromArrays } from 'apache-arrow';
    const { batches } = tableFromArrays({ x: Int32Array.from({ length: ${4 * ROWS} }, (_, row) => row) });
    async function* source() { yield* batches; await new Promise((end) => setTimeout(end, ${CHILD_LIMIT_MS})); }
    await fit(${JSON.stringify(numberSpec)}, source(), ${JSON.stringify(LIMITED)});`;
  const child = spawn(process.execPath, ['--input-type=module', '--eval', script], {
    cwd: packageRoot,
    env: { ...process.env, TMPDIR: folder },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const closed = once(child, 'close');
  await spillStarted(folder, child.pid).finally(() => child.kill('SIGKILL'));
  assert.equal([await closed, readdirSync(folder)], [[null, 'SIGKILL'], []]);
});

test.run();
