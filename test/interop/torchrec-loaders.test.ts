// EncodeDataset under torchdata's StatefulDataLoader and under Lightning.
import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runSerrate } from '../support/processes.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { runPython } from './support/python.ts';
import { torchrecPython } from './support/torchrec.ts';

const everyRow = Array.from({ length: 203 }, (_, row) => row);
const sorted = (batches) => batches.flat(Infinity).sort((a, b) => a - b);

const input = scratchFile('rows.csv', `row,click\n${everyRow.map((row) => `${row},${row % 2}\n`).join('')}`);
const encoder = scratchPath('encoder');
const spec = { labels: ['click'], features: [{ name: 'row', kind: 'sparse', ids: { method: 'identity' } }] };
await (await createEncoder(spec)).save(encoder);

function run(script, args = {}) {
  const prelude = `from serrate.torch import EncodeDataset
def open_dataset(epoch=None, **options):
    dataset = EncodeDataset(args["input"], args["encoder"], **{"batch_size": 10, "mode": "train", "seed": 1, **options})
    if epoch is not None: dataset.set_epoch(epoch)
    return dataset
def rows_of(batches): return [batch.sparse["row"].values.tolist() for batch in batches]
`;
  return runPython(prelude + script, { input, encoder, ...args }, torchrecPython);
}

const STATEFUL = `import itertools, pickle
from torchdata.stateful_dataloader import StatefulDataLoader
def open_loader(dataset): return StatefulDataLoader(dataset, batch_size=None, **args["options"])
def interrupt(dataset, steps):
    loader = open_loader(dataset)
    return rows_of(itertools.islice(loader, steps)), pickle.dumps(loader.state_dict())
def resume(dataset, state):
    loader = open_loader(dataset)
    loader.load_state_dict(pickle.loads(state))
    return loader
`;

for (const options of [{ num_workers: 0 }, { num_workers: 2 }, { num_workers: 2, persistent_workers: true }]) {
  test(`StatefulDataLoader resumes exactly, with its epoch: ${JSON.stringify(options)}`, () => {
    const script = `${STATEFUL}
first, state = interrupt(open_dataset(3), 7)
dataset = open_dataset()
loader = resume(dataset, state)
resumed = first + rows_of(loader)
dataset.set_epoch(4)
report({"resumed": [resumed, rows_of(loader)], "whole": [rows_of(open_loader(open_dataset(epoch))) for epoch in (3, 4)]})`;
    const { resumed, whole } = run(script, { options });
    assert.equal(sorted(whole[0]), everyRow);
    assert.not.equal(whole[0], whole[1]);
    assert.equal(resumed, whole);
  });

  test(`under a new rank count it gives every unread row once: ${JSON.stringify(options)}`, () => {
    const script = `${STATEFUL}
before = [interrupt(open_dataset(3, rank=rank, world_size=2), 3) for rank in range(2)]
after = [rows_of(resume(open_dataset(rank=rank, world_size=3), before[0][1])) for rank in range(3)]
report({"before": [rows for rows, _ in before], "after": after})`;
    const { before, after } = run(script, { options });
    assert.is(sorted(before).length, 60);
    assert.equal(sorted([before, after]), everyRow);
    assert.is(new Set(after.map((steps) => steps.length)).size, 1);
  });
}

test('a state from between two snapshots resumes only with the same batches', () => {
  const stored = scratchPath('stored.arrow');
  runSerrate(['encode', input, '--encoder', encoder, '--batch-size', 10, '--out', stored]);
  const script = `${STATEFUL}
from serrate import SerrateError
from serrate.torch import FileDataset
def open_files(**options): return FileDataset(args["stored"], **options)
def attempt(make, steps, ranks, **changes):
    before = [interrupt(make(rank=rank, world_size=2), steps) for rank in range(2)]
    try: after = [rows_of(resume(make(rank=rank, world_size=ranks, **changes), before[0][1])) for rank in range(ranks)]
    except SerrateError as error: return str(error)
    return [[rows for rows, _ in before], after]
resumed = [attempt(make, *case) for make in (open_dataset, open_files) for case in [(4, 2), (3, 3)]]
refused = [attempt(make, steps, 3) for make in (open_dataset, open_files) for steps in (1, 4)]
refused.append(attempt(open_dataset, 4, 2, batch_size=7))
_, state = interrupt(open_dataset(rank=0, world_size=2), 4)
args["options"]["multiprocessing_context"] = "spawn"
try: refused.append(rows_of(resume(open_dataset(), state)))
except SerrateError as error: refused.append(str(error))
report({"resumed": resumed, "refused": refused})`;
  const { resumed, refused } = run(script, { stored, options: { num_workers: 2, snapshot_every_n_steps: 3 } });
  for (const rows of resumed) assert.equal(sorted(rows), everyRow);
  for (const said of refused) assert.match(String(said), /Resume with world_size=2.*snapshot_every_n_steps/);
});

const LIGHTNING = `import lightning, torch
from torch.utils.data import DataLoader
class Model(lightning.LightningModule):
    def __init__(self, dataset):
        super().__init__()
        self.dataset, self.seen = dataset, []
        self.table = torch.nn.EmbeddingBag(203, 1, include_last_offset=True)
        torch.nn.init.zeros_(self.table.weight)
    def train_dataloader(self):
        self.dataset.set_epoch(self.current_epoch)
        return DataLoader(self.dataset, batch_size=None, num_workers=2) if args.get("hasWorkers") else self.dataset
    def training_step(self, batch):
        self.seen += rows_of([batch])
        ids = batch.sparse["row"]
        logits = self.table(ids.values, ids.offsets)[:, 0]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, batch.labels["click"].to(logits.dtype))
        self.log("loss", loss, on_epoch=True, batch_size=batch.rows)
        return loss
    def configure_optimizers(self): return torch.optim.SGD(self.parameters(), 1)
def open_trainer(**options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    epochs = {"max_epochs": 2, "reload_dataloaders_every_n_epochs": 1}
    return lightning.Trainer(accelerator="cpu", default_root_dir=args["folder"], **quiet, **epochs, **options)
whole = rows_of(open_dataset(0)) + rows_of(open_dataset(1))
`;

// Under another precision Lightning rebuilds the batch, field by field.
for (const options of [{ precision: '32-true', hasWorkers: true }, { precision: '64-true' }]) {
  test(`Lightning trains for two epochs, each in its own order: ${JSON.stringify(options)}`, () => {
    const script = `${LIGHTNING}
model = Model(open_dataset())
open_trainer(precision=args["precision"]).fit(model)
report({"seen": model.seen, "whole": whole, "learned": (model.table.weight[:, 0] > 0).int().tolist()})`;
    const { seen, whole, learned } = run(script, { ...options, folder: scratchPath(options.precision) });
    assert.equal(seen, whole);
    assert.equal(
      learned,
      everyRow.map((row) => row % 2),
    );
  });
}

test("Lightning's checkpoints resume a dataset, within an epoch and at its end", () => {
  const script = `${LIGHTNING}
saving = lightning.pytorch.callbacks.ModelCheckpoint(args["folder"], "{step}", every_n_train_steps=5, save_top_k=-1)
ending = lightning.pytorch.callbacks.ModelCheckpoint(args["folder"], "{step}", save_top_k=-1)
model = Model(open_dataset())
open_trainer(callbacks=[saving, ending]).fit(model)
resumed = {}
for step in (10, 21, 30):
    model = Model(open_dataset())
    open_trainer(enable_checkpointing=False).fit(model, ckpt_path=f"{args['folder']}/step={step}.ckpt")
    resumed[step] = model.seen
report({"whole": whole, "resumed": resumed})`;
  const { whole, resumed } = run(script, { folder: scratchPath('checkpoints') });
  assert.equal(resumed, { 10: whole.slice(10), 21: whole.slice(21), 30: whole.slice(30) });
});

test.run();
