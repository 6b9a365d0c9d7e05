// Python's datasets give every rank equal steps, and no empty batch.
import { createEncoder, fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect } from '../support/batch-columns.ts';
import { ascending, range } from '../support/numbered-sources.ts';
import { runSerrate, serrateCommand } from '../support/processes.ts';
import { sampledBatch, sampledClicks, sampledSpecs } from '../support/sampled-batches.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { sparseSpec } from '../support/single-feature.ts';
import { writeAll, writeShapes } from '../support/written-files.ts';
import { runPython } from './support/python.ts';

const encoder = scratchPath('encoder');
await (await createEncoder(sparseSpec({ ids: { method: 'identity' } }))).save(encoder);
const inputOf = (keys) => scratchFile('rows.csv', `x,y\n${keys.map((key) => `${key},0\n`).join('')}`);

function stored(keys, batchSize, shards) {
  const [input, out] = [inputOf(keys), scratchPath('out')];
  const flags = ['--encoder', encoder, '--batch-size', batchSize, '--format', 'arrow', '--on-bad-row', 'skip'];
  for (const shard of range(shards))
    runSerrate(['encode', input, ...flags, '--out', out, '--shard', `${shard}/${shards}`]);
  return out;
}

const DEALING = `import dataclasses, serrate
from serrate.torch import EncodeDataset, FileDataset
def dealt(make, ranks):
    try: return [[batch.sparse.values.tolist() for batch in make(rank=rank, world_size=ranks)] for rank in range(ranks)]
    except serrate.SerrateError as error: return str(error)
def files(path, **options): return lambda **place: FileDataset(path, **options, **place)
`;

function assertDealt(ranks, keys, steps) {
  assert.equal(ascending(ranks.flat(2)), keys);
  for (const batches of ranks)
    assert.ok(batches.length === steps && batches.every(({ length }) => length > 0), JSON.stringify(ranks));
}

test('stored batches are cut to go round any count of ranks that their rows allow', () => {
  const path = stored(range(10), 4, 1);
  const counts = range(12, 1);
  const results = runPython(`${DEALING}report([dealt(files(args["path"]), ranks) for ranks in args["counts"]])`, {
    path,
    counts,
  });
  assert.match(results.pop(), /part-.*\.arrow: .*too few rows.*drop_remainder/);
  for (const [at, ranks] of results.entries()) assertDealt(ranks, range(10), Math.ceil(3 / counts[at]));
});

test('batches that were stored empty are passed over', () => {
  const path = stored([0, 1, 'bad', 'bad', 2, 3, 4, 5], 2, 2);
  const script = `${DEALING}report([dealt(files(args), 1), dealt(files(args), 2), dealt(files(args, drop_remainder=True), 2)])`;
  const [one, two, dropping] = runPython(script, path);
  assertDealt(one, range(6), 3);
  assertDealt(two, range(6), 2);
  assertDealt(dropping, range(4), 1);
});

test('so is one that holds only the negatives that were merged into it', async () => {
  const batch = await sampledBatch('merged', { mode: 'eval', shard: { index: 3, count: 4 } });
  const { path } = await writeAll('x.arrow', [batch]);
  assert.equal(runPython(`${DEALING}report(dealt(files(args), 1))`, path), [[]]);
});

test('the pieces of a batch are the batches that its rows would have made', async () => {
  const pairs = [
    await Promise.all(
      [3, 1].map(async (batchSize) => (await writeShapes('x.arrow', { batchSize, keep: ['note'] })).path),
    ),
  ];
  for (const form of ['negative', 'sequence', 'edges']) {
    const fitted = await fit(sampledSpecs[form], sampledClicks);
    const write = async (batchSize) =>
      (await writeAll('x.arrow', await collect(fitted.batches(sampledClicks, { mode: 'predict', batchSize })))).path;
    pairs.push([await write(3), await write(1)]);
  }
  const script = `${DEALING}def plain(batch):
    kept = None if batch.kept is None else batch.kept.to_pydict()
    return dataclasses.asdict(dataclasses.replace(batch.map(lambda array: [array.shape, array.tolist()]), kept=kept))
def pieces(path): return [plain(batch) for rank in range(3) for batch in FileDataset(path, rank=rank, world_size=3)]
report([[pieces(whole), [plain(batch) for batch in serrate.read_batches(rows)]] for whole, rows in args])`;
  for (const [pieces, rows] of runPython(script, pairs)) assert.equal([pieces.length, pieces], [3, rows]);
});

test('batches whose rows share samples are refused where they would have to be cut', async () => {
  const forms = ['negative', 'merged', 'sequence', 'edges'];
  const paths = await Promise.all(
    forms.map(async (form) => (await writeAll('x.arrow', [await sampledBatch(form)])).path),
  );
  for (const said of runPython(`${DEALING}report([dealt(files(path), 2) for path in args])`, paths))
    assert.match(said, /x\.arrow: .*share their samples.*drop_remainder/);
});

test('a file that was replaced after the dataset was made is refused', () => {
  const script = `${DEALING}import glob, shutil
dataset = FileDataset(args[0])
shutil.copy(*glob.glob(args[1] + "/*.arrow"), *glob.glob(args[0] + "/*.arrow"))
report(dealt(lambda **_: dataset, 1))`;
  assert.match(runPython(script, [stored(range(4), 4, 1), stored(range(8), 2, 1)]), /\.arrow: it has changed/);
});

test('encoding on the fly fills a batch whose rows were all skipped, and refuses a rank with no rows', () => {
  const script = `${DEALING}def encoding(path):
    flags = ["--on-bad-row", "skip"]
    return lambda **place: EncodeDataset(path, args["encoder"], batch_size=2, command=args["command"], flags=flags, **place)
report([dealt(encoding(path), 2) for path in args["inputs"]])`;
  const inputs = [['bad', 'bad', 0, 1, 2, 3, 'bad', 'bad'], [0]].map(inputOf);
  const [skipping, few] = runPython(script, { encoder, command: serrateCommand, inputs });
  assertDealt(skipping, range(4), 2);
  assert.match(few, /no rows.*fewer ranks/);
});

test.run();
