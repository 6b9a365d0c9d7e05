// The simulated GPU, and what it counts.
import { test } from 'uvu';
import { withEnvironment } from './environment.ts';
import { variants } from './variants.ts';

const { addon } = await import(new URL('addon/addon.js', import.meta.resolve('serrate')).href);

/** 0 runs work as late as it may. The others each run some of it early, in an order of their own. */
export const ORDERS = [0, 1, 2, 3];

export const readSimulation = () => addon().readSimulation();

/** Runs `action` with the options of an encoder on the simulated GPU. */
export function simulating(action, variables = {}) {
  return withEnvironment({ SERRATE_TEST_GPU: 'simulated', ...variables }, () => action({ device: 'cuda' }));
}

/** Declares a test for each order of the simulated GPU, and one for a real GPU. `body` is given encoder options. */
export function testEveryOrder(name, body) {
  for (const variant of variants.filter((one) => one.name.includes('GPU'))) {
    for (const seed of variant.name === 'GPU' ? [undefined] : ORDERS) {
      test(`${name} (${variant.name}${seed === undefined ? '' : `, order ${seed}`})`, () =>
        withEnvironment({ SERRATE_TEST_GPU_SEED: seed }, () => variant.run(body)));
    }
  }
}

/** By how much each count grew during `action`. */
export async function trafficOf(action) {
  const before = readSimulation();
  await action();
  return Object.fromEntries(Object.entries(readSimulation()).map(([name, count]) => [name, count - before[name]]));
}
