/** @import { LoaderState } from 'serrate' */
import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { deserialize, serialize } from 'node:v8';

/**
 * @typedef {object} Checkpoint
 * @property {Float32Array} weights
 * @property {Float32Array} squares
 * @property {number} rows Trained on so far, in all epochs.
 * @property {number} epoch The one to go on with.
 * @property {LoaderState} [loader] How far that epoch has got. Absent at its start.
 */

/**
 * All of it is one file, written aside and then renamed, so a crash leaves the old checkpoint or the new one.
 * @param {string} path
 * @param {Checkpoint} checkpoint
 */
export async function writeCheckpoint(path, checkpoint) {
  await writeFile(`${path}.tmp`, serialize(checkpoint), { flush: true });
  await rename(`${path}.tmp`, path);
}

/**
 * @param {string} path
 * @returns {Promise<Checkpoint | undefined>}
 */
export async function readCheckpoint(path) {
  return existsSync(path) ? deserialize(await readFile(path)) : undefined;
}
