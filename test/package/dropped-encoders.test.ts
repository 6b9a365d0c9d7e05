import { tableFromArrays } from 'apache-arrow';
import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { runScript } from '../support/processes.ts';
import { scratchPath } from '../support/scratch.ts';
import { sparseSpec } from '../support/single-feature.ts';

const KEYS = 500_000;
const LOADS = 60;

/** Nothing here asks for a collection, or makes garbage that would bring one on. */
const RELOAD = `
  import { loadEncoder } from 'serrate';
  const alive = [];
  let mostAlive = 0;
  const registry = new FinalizationRegistry(() => alive.pop());
  for (let load = 0; load < args.loads; load++) {
    registry.register(await loadEncoder(args.folder));
    mostAlive = Math.max(mostAlive, alive.push(load));
  }
  console.log(mostAlive);
`;

test('encoders that are dropped unclosed do not pile up', async () => {
  const folder = scratchPath('encoder');
  const x = Int32Array.from({ length: KEYS }, (_, row) => row * 7);
  await (await fit(sparseSpec(), tableFromArrays({ x }))).save(folder);
  const mostAlive = Number(runScript(RELOAD, { args: { folder, loads: LOADS } }));
  assert.ok(mostAlive > 0 && mostAlive <= LOADS / 3, `${mostAlive} of ${LOADS} were held at once`);
});

test.run();
