"""Prebatched TFRecord from TensorFlow's own classes, a file to a process."""

import hashlib
from collections import defaultdict
from multiprocessing.pool import Pool
from pathlib import Path

import tensorflow as tf

from export_trial import TABLES, export_trial
from trial import Digest, Trial, TrialOptions


def export(request: TrialOptions) -> Trial:
    fields, prebatch = request.workload["fields"], request.workload["prebatch"]

    def write(pool: Pool, table: str, out: Path) -> int:
        spans = row_spans(len(TABLES[table]), prebatch, request.workload["parts"])
        tasks = [(table, rows, fields, prebatch, out / name) for name, rows in spans.items()]
        return sum(pool.starmap(write_part, tasks, chunksize=1))

    return export_trial(request, {"tensorflow": tf.__version__}, write, digest)


def row_spans(rows: int, prebatch: int, most_parts: int) -> dict[str, range]:
    """The rows of each file: whole records spread evenly, and the remainder apart."""
    records = rows // prebatch
    parts = min(most_parts, records)
    spans = {
        f"train/part-r-{part:05}": range(records * part // parts * prebatch, records * (part + 1) // parts * prebatch)
        for part in range(parts)
    }
    if rows % prebatch:
        spans["remainder/train/part-r-00000"] = range(records * prebatch, rows)
    return spans


def write_part(table: str, rows: range, fields: list[dict[str, str]], prebatch: int, path: Path) -> int:
    """Filling an Example in place beats its constructors, and a memoryview beats both an array and a list."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tf.io.TFRecordWriter(str(path)) as writer:
        for first in rows[::prebatch]:
            record = TABLES[table].slice(first, prebatch)
            example = tf.train.Example()
            for field in fields:
                feature = example.features.feature[field["name"]]
                values = feature.int64_list if field["type"] == "int64" else feature.float_list
                values.value.extend(memoryview(record[field["column"]].to_numpy()))
            writer.write(example.SerializeToString())
    return len(rows)


def digest(out: Path) -> Digest:
    """As export/tfrecord-digest.ts."""
    parts = sorted(path.relative_to(out).as_posix() for path in out.rglob("part-r-*"))
    hashes = defaultdict[str, "hashlib._Hash"](hashlib.sha256)
    for record in tf.data.TFRecordDataset([str(out / part) for part in parts]).as_numpy_iterator():
        for name, feature in tf.train.Example.FromString(record).features.feature.items():
            hashes[name].update(feature.SerializeToString())
    checksums = {name: checksum.hexdigest() for name, checksum in hashes.items()}
    return {"exact": checksums | {"the names of the parts": ",".join(parts)}, "close": {}}
