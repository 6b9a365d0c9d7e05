// What both exports do with their folder, and when they fail.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { assertNoExport, corruptRatingsFile, ratingsTable, recordIo, tfRecords, treeOf } from '../support/exports.ts';
import { assertRefused, errorOf } from '../support/refusals.ts';
import { edgesSpec, identity, sequenceSpec } from '../support/sampling-specs.ts';
import { scratchFile, scratchFolder, scratchPath } from '../support/scratch.ts';

const train = ratingsTable(21);
const corrupt = corruptRatingsFile();
const spec = { labels: ['rating'], features: [{ name: 'product', kind: 'sparse' }] };

for (const [name, exporter, lastSplit, layout] of [
  ['TFRecord', tfRecords, 'eval', { prebatch: 2 }],
  ['RecordIO', recordIo, 'test', { chunk: 2 }],
]) {
  const wide = { train, [lastSplit]: train, spec, ...layout };

  test(`${name}: an export is replaced only under overwrite, and then no stale file is left`, async () => {
    const { out } = await exporter(wide);
    const before = treeOf(out);
    const narrow = { train: ratingsTable(2), ...layout };
    await assertRefused(() => exporter({ ...narrow, out }), { code: 'IO', words: ['overwrite'] });
    assert.equal(treeOf(out), before);
    await exporter({ ...narrow, out, overwrite: true });
    assert.equal(treeOf(out), treeOf((await exporter(narrow)).out));
    assert.equal(readdirSync(dirname(out)), ['out']);
  });

  test(`${name}: out may be an empty folder, or lie in one that does not exist`, async () => {
    for (const out of [scratchFolder(), `${scratchPath('new')}/deeper/`])
      assert.equal(treeOf((await exporter({ train, out })).out), treeOf((await exporter({ train })).out));
  });

  test(`${name}: a folder with a file of the user's is never replaced`, async () => {
    for (const own of ['train/train.csv', 'notes.txt', 'encoder/notes.txt', 'train/part-r-00000.bak', '.git/HEAD']) {
      const { out } = await exporter(wide);
      mkdirSync(dirname(join(out, own)), { recursive: true });
      writeFileSync(join(out, own), 'mine');
      const before = treeOf(out);
      await assertRefused(() => exporter({ train, out, overwrite: true }), { code: 'IO' });
      assert.equal(treeOf(out), before);
    }
  });

  test(`${name}: a file named as out is never replaced`, () =>
    assertRefused(() => exporter({ train, out: scratchFile('ratings.csv', 'mine'), overwrite: true }), { code: 'IO' }));

  test(`${name}: overwrite does not lose the encoder that the export uses`, async () => {
    const { out, encoder: path } = await exporter(wide);
    const saved = treeOf(path);
    await exporter({ train, encoder: await loadEncoder(path), out, overwrite: true });
    assert.equal(treeOf(path), saved);
  });

  test(`${name}: a file that the user adds during the export is not lost`, async () => {
    const { out } = await exporter({ train });
    function* source() {
      yield train;
      writeFileSync(join(out, 'notes.txt'), 'mine');
    }
    await assertRefused(() => exporter({ train: source(), out, overwrite: true }), { code: 'IO' });
    assert.is(String(treeOf(out)['notes.txt']), 'mine');
  });

  test(`${name}: a corrupt row group late in the input leaves nothing, or the earlier export`, async () => {
    const expected = { code: 'BAD_DATA', file: corrupt };
    await assertNoExport(exporter, { train: corrupt, ...layout, onBadRow: 'skip' }, expected);
    const { out } = await exporter(wide);
    const before = treeOf(out);
    const late = { ...wide, [lastSplit]: corrupt, out, overwrite: true };
    await assertRefused(() => exporter({ ...late, ...('chunk' in layout && { chunk: 500 }) }), expected);
    assert.equal(treeOf(out), before);
    assert.equal(readdirSync(dirname(out)), ['out']);
  });

  test(`${name}: an abort or a source's own error comes through, and leaves nothing`, async () => {
    const reason = new Error('enough');
    async function* stalling(controller) {
      yield train;
      controller.abort(reason);
      await new Promise(() => {});
    }
    function* failing() {
      yield train;
      throw reason;
    }
    for (const split of ['train', lastSplit]) {
      const controller = new AbortController();
      for (const options of [
        { signal: AbortSignal.abort(reason) },
        { [split]: stalling(controller), signal: controller.signal },
        { [split]: failing() },
      ]) {
        const out = scratchPath('out');
        assert.is(await errorOf(() => exporter({ train, ...layout, ...options, out })), reason);
        assert.equal(readdirSync(dirname(out)), []);
      }
    }
  });

  test(`${name}: train must exist and have rows`, async () => {
    await assertNoExport(exporter, {}, { code: 'BAD_OPTION', words: ['train'] });
    await assertNoExport(exporter, { train: scratchPath('absent.parquet') }, { code: 'IO', words: ['absent.parquet'] });
    for (const options of [{ train: ratingsTable(0) }, { train: [].values() }, { train: ratingsTable(0), spec }])
      await assertNoExport(exporter, options, { code: 'BAD_DATA', words: [/no rows|empty/] });
  });

  test(`${name}: edges and the sequence sampler are refused`, async () => {
    const items = scratchFile('items.csv', 'item\n1\n2\n');
    for (const [refused, word] of [
      [edgesSpec(), 'edges'],
      [sequenceSpec({ items, count: 1 }), 'sequence'],
    ])
      await assertNoExport(exporter, { train, spec: refused }, { code: ['BAD_SPEC', 'BAD_OPTION'], words: [word] });
  });

  test(`${name}: progress is reported, and nothing is masked`, async () => {
    const plain = { labels: ['rating'], features: [identity('product', { fill: 0, maskable: true })] };
    const seen = [];
    const masked = await exporter({
      train,
      spec: { ...plain, mask: { probability: 0.9 } },
      ...layout,
      onProgress: ({ rows }) => seen.push(rows),
    });
    assert.is(seen.at(-1), 21);
    assert.equal(
      treeOf(join(masked.out, 'train')),
      treeOf(join((await exporter({ train, spec: plain, ...layout })).out, 'train')),
    );
  });
}

test.run();
