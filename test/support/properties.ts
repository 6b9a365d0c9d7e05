import fc from 'fast-check';

const SEED = Number(process.env.SERRATE_TEST_SEED ?? 1);
const RUNS_FACTOR = Number(process.env.SERRATE_TEST_RUNS ?? 1);
/** Shrinking a failure stops here, and the smallest case so far is reported. */
const SHRINK_LIMIT_RUNS = 300;

/** Checks `predicate` on `runs` values of `arbitrary`, times SERRATE_TEST_RUNS. SERRATE_TEST_SEED picks other values. */
export function checkProperty(runs, arbitrary, predicate) {
  let failed = false;
  let shrinkRuns = 0;
  const property = fc.asyncProperty(arbitrary, async (value) => {
    if (failed && ++shrinkRuns > SHRINK_LIMIT_RUNS) return;
    try {
      await predicate(value);
    } catch (error) {
      failed = true;
      throw error;
    }
  });
  const numRuns = Math.max(1, Math.round(runs * RUNS_FACTOR));
  return fc.assert(property, { seed: SEED, numRuns, includeErrorInReport: true });
}
