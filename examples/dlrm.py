"""Trains TorchRec's DLRM on Criteo rows, with its tables sharded over the ranks. Run it again to resume after a kill.

torchrun --nproc-per-node 2 examples/dlrm.py train.tsv holdout.tsv FOLDER
"""

import json
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as checkpoint
from torchmetrics.classification import BinaryAUROC
from torchrec import EmbeddingBagCollection, EmbeddingBagConfig
from torchrec.distributed import DistributedModelParallel, TrainPipelineSparseDist
from torchrec.distributed.sharding_plan import construct_module_sharding_plan, table_wise
from torchrec.distributed.types import ShardingPlan
from torchrec.models.dlrm import DLRM, DLRMTrain
from torchrec.optim import CombinedOptimizer, KeyedOptimizerWrapper
from torchrec.optim.apply_optimizer_in_backward import apply_optimizer_in_backward
from torchrec.optim.optimizers import in_backward_optimizer_filter

import serrate
from serrate.torch import EncodeDataset

EPOCHS = 2
BATCH_SIZE = 64
LEARNING_RATE = 0.02
EMBEDDING_WIDTH = 8
STEPS_PER_CHECKPOINT = 25

train_path, holdout_path, folder = map(Path, sys.argv[1:])
device = torch.device("cpu")
dist.init_process_group("gloo")
is_first_rank = dist.get_rank() == 0
torch.manual_seed(0)

if is_first_rank and not (folder / "encoder").exists():
    folder.mkdir(parents=True, exist_ok=True)
    serrate.fit("criteo", train_path).save(folder / "encoder")
dist.barrier()
encoder = serrate.load(folder / "encoder")
dataset = EncodeDataset(train_path, encoder, batch_size=BATCH_SIZE, mode="train", seed=1)

configs = [
    EmbeddingBagConfig(name=name, num_embeddings=size, embedding_dim=EMBEDDING_WIDTH, feature_names=[name])
    for name, size in encoder.table_sizes.items()
]
tables = EmbeddingBagCollection(configs, device=torch.device("meta"))
apply_optimizer_in_backward(torch.optim.Adagrad, tables.parameters(), {"lr": LEARNING_RATE})
dlrm = DLRM(tables, 13, dense_arch_layer_sizes=[64, EMBEDDING_WIDTH], over_arch_layer_sizes=[64, 1])
# The tables are dealt to the ranks. TorchRec's planner would give every rank a copy of the small ones.
owners = {config.name: table_wise(rank=index % dist.get_world_size()) for index, config in enumerate(configs)}
plan = {"model.sparse_arch.embedding_bag_collection": construct_module_sharding_plan(tables, owners, device_type="cpu")}
model = DistributedModelParallel(DLRMTrain(dlrm), device=device, plan=ShardingPlan(plan))
dense_parameters = dict(in_backward_optimizer_filter(model.named_parameters()))
dense_optimizer = KeyedOptimizerWrapper(dense_parameters, lambda tensors: torch.optim.Adagrad(tensors, LEARNING_RATE))
optimizer = CombinedOptimizer([model.fused_optimizer, dense_optimizer])
pipeline = TrainPipelineSparseDist(model, optimizer, device)
state = {"model": model, "optimizer": optimizer}


def run(batches: Iterable[serrate.Batch[torch.Tensor]]) -> Iterator[Any]:
    """Each step's loss, logits and labels. At the end the pipeline holds no batch."""
    converted = (batch.to_torchrec() for batch in batches)
    return iter(lambda: pipeline.progress(converted), None)


def save(step: int) -> None:
    """A checkpoint gets its name once it is whole, and only then is the one before it removed."""
    draft = folder / "draft"
    checkpoint.save(state, checkpoint_id=draft)
    if is_first_rank:
        (draft / "dataset.json").write_text(json.dumps(dataset.state_dict()))
        older = list(folder.glob("step-*"))
        draft.rename(folder / f"step-{step}")
        for path in older:
            shutil.rmtree(path)
    dist.barrier()


step = max((int(path.name.removeprefix("step-")) for path in folder.glob("step-*")), default=0)
if step > 0:
    checkpoint.load(state, checkpoint_id=folder / f"step-{step}")
    dataset.load_state_dict(json.loads((folder / f"step-{step}/dataset.json").read_text()))

for epoch in range(dataset.epoch, EPOCHS):
    dataset.set_epoch(epoch)
    batches = iter(dataset)
    # The dataset's state counts the batches that it gave, so all of them are trained on before it is saved.
    while losses := [loss for loss, _, _ in run(islice(batches, STEPS_PER_CHECKPOINT))]:
        step += len(losses)
        save(step)
        if is_first_rank:
            print(f"epoch {epoch}, step {step}: loss {torch.stack(losses).mean():.4f}", flush=True)

model.eval()
auc = BinaryAUROC()
with torch.no_grad():
    for _, logits, labels in run(EncodeDataset(holdout_path, encoder, batch_size=BATCH_SIZE)):
        auc.update(logits.sigmoid(), labels)
score = auc.compute()
if is_first_rank:
    print(f"AUC {score:.4f}")
dist.destroy_process_group()
# gloo's threads outlive that, and abort if Python is exiting when they ask for its lock to free their last tensors.
time.sleep(1)
