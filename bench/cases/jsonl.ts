import { createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { criteoSample } from '../../lib/jobs/generate/criteo-sample.ts';
import type { Case } from '../case.ts';
import { encodingTrial } from '../criteo/encoding-trial.ts';
import { ID_COLUMNS, NUMBER_COLUMNS } from '../criteo/record-batches.ts';
import { type EncodingWorkload, encodingWorkload, textInput } from '../criteo/workload.ts';
import type { Input } from '../data/input.ts';
import { cached } from '../harness/cache.ts';
import type { Settings } from '../settings.ts';
import { timesFastestPeer } from '../target.ts';

/** The first name reads, and any second one encodes. */
const PEERS = ['pyarrow', 'polars', 'polars+pyarrow', 'duckdb+pyarrow'];

/** With the values of the Arrow input: an empty number is null, and an empty id is "". */
function* jsonLines(pieces: Iterable<Uint8Array>): Generator<string> {
  const keys = [...NUMBER_COLUMNS, ...ID_COLUMNS].map((name) => `"${name}":`);
  const memberOf = (cell: string, at: number): string =>
    keys[at] + (at < NUMBER_COLUMNS.length ? cell || 'null' : `"${cell}"`);
  for (const piece of pieces) {
    const lines = Buffer.from(piece).toString('latin1').split('\n').slice(0, -1);
    yield lines.map((line) => `{${line.split('\t').map(memberOf).join(',')}}\n`).join('');
  }
}

async function jsonlInput(rows: number, settings: Settings): Promise<Input> {
  const path = await cached((await textInput(rows, settings)).path.replace(/tsv$/, 'jsonl'), (draft) =>
    pipeline(jsonLines(criteoSample({ rows, seed: settings.seed })), createWriteStream(draft)),
  );
  return { path, rows, bytes: (await stat(path)).size };
}

export const jsonlCase: Case<EncodingWorkload> = {
  name: 'jsonl',
  summary: 'a JSON Lines file to batches',
  prepare: (settings) => encodingWorkload(jsonlInput, settings),
  entrants: [
    { name: 'serrate', setUp: (workload, settings) => encodingTrial(workload, settings) },
    ...PEERS.map((name) => ({ name, peer: true as const, python: 'criteo_jsonl:encode_jsonl' as const })),
  ],
  targets: [timesFastestPeer('serrate', { required: 3, goal: 5 })],
};
