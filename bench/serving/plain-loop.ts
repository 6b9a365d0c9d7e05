// The Criteo recipe as one would write it with apache-arrow alone: a column at a time, into typed arrays.
import type { RecordBatch, Vector } from 'apache-arrow';
import type { Encoder } from 'serrate';
import type { ComparedBatch } from '../criteo/batch-digest.ts';

const RARE_ID = 1;
const CLIP_MIN = -2;
const LOG_OFFSET = 3;

function vocabularyOf(encoder: Encoder, name: string): Map<string, number> {
  const ids = Int32Array.from({ length: encoder.tableSizes[name] }, (_, id) => id);
  const vocabulary = new Map<string, number>();
  for (const [id, key] of encoder.decode(name, ids).entries()) if (typeof key === 'string') vocabulary.set(key, id);
  return vocabulary;
}

/** Copies the encoder's vocabularies into maps, and makes no later use of it. */
export function plainLoop(encoder: Encoder): (request: RecordBatch) => ComparedBatch {
  const namesOf = (wanted: string) =>
    encoder.spec.features.filter(({ kind }) => kind === wanted).map(({ name }) => name);
  const [denseKeys, sparseKeys] = [namesOf('dense'), namesOf('sparse')];
  const vocabularies = sparseKeys.map((name) => vocabularyOf(encoder, name));

  return (request) => {
    const rows = request.numRows;
    const label = new Int32Array(rows);
    const labelColumn = request.getChild('label') as Vector;
    for (let row = 0; row < rows; row++) label[row] = Number(labelColumn.get(row));

    const numbers = new Float32Array(rows * denseKeys.length);
    for (const [index, name] of denseKeys.entries()) {
      const column = request.getChild(name) as Vector;
      for (let row = 0; row < rows; row++) {
        numbers[row * denseKeys.length + index] = Math.log(
          Math.max(Number(column.get(row) ?? 0), CLIP_MIN) + LOG_OFFSET,
        );
      }
    }

    const ids = new Int32Array(rows * sparseKeys.length);
    for (const [index, name] of sparseKeys.entries()) {
      const column = request.getChild(name) as Vector;
      const vocabulary = vocabularies[index];
      for (let row = 0; row < rows; row++) ids[index * rows + row] = vocabulary.get(column.get(row) ?? '') ?? RARE_ID;
    }

    const offsetPerKey = Array.from({ length: sparseKeys.length + 1 }, (_, index) => index * rows);
    return {
      rows,
      labels: { label },
      dense: { keys: denseKeys, values: numbers },
      sparse: { keys: sparseKeys, values: ids, offsetPerKey },
      sequences: {},
    };
  };
}
