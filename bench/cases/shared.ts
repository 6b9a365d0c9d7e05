import { type Batch, createEncoder, type Encoder } from 'serrate';
import type { Case, NodeEntrant } from '../case.ts';
import { digestBatches } from '../criteo/batch-digest.ts';
import { CANDIDATES, RANKING_SPEC, type Request, requestsOf } from '../serving/candidates.ts';
import { scaled } from '../settings.ts';
import { resultOf } from '../target.ts';

const REQUESTS = 1000;
const WARM_UP_REQUESTS = 100;
const [SHARED, REPEATED] = ['serrate with shared', 'serrate with the user in each row'];

/** `prepare` is not timed, and gives what is. */
function entrantOf(name: string, prepare: (request: Request, encoder: Encoder) => () => Batch): NodeEntrant<null> {
  return {
    name,
    async setUp(_, settings) {
      const encoder = await createEncoder(RANKING_SPEC, { device: 'cpu', threads: 1 });
      const requests = requestsOf(scaled(REQUESTS, settings));
      const calls = requests.map((request) => prepare(request, encoder));
      const drain = (some: typeof calls): number =>
        some.reduce((total, call) => {
          const batch = call();
          const { rows } = batch;
          batch.release();
          return total + rows;
        }, 0);
      function* batches(): Iterable<Batch> {
        for (const call of calls) yield call();
      }
      return {
        rows: requests.length * CANDIDATES,
        bytes: requests.length * JSON.stringify(requests[0]).length,
        warmUp: async () => drain(calls.slice(0, WARM_UP_REQUESTS)),
        run: async () => drain(calls),
        digest: () => digestBatches(batches()),
      };
    },
  };
}

export const sharedCase: Case<null> = {
  name: 'shared',
  summary: `one user against ${CANDIDATES} candidates as plain objects, one request at a time on one thread`,
  prepare: async () => null,
  entrants: [
    entrantOf(
      SHARED,
      ({ user, candidates }, encoder) =>
        () =>
          encoder.encodeSync(candidates, { mode: 'predict', shared: user }),
    ),
    entrantOf(REPEATED, ({ user, candidates }, encoder) => {
      const rows = candidates.map((candidate) => Object.assign({}, candidate, user));
      return () => encoder.encodeSync(rows, { mode: 'predict' });
    }),
  ],
  targets: [
    {
      claim: 'rows/s with shared over those without',
      bound: 'at least',
      required: 3,
      compare: (results) => ({
        value: resultOf(REPEATED, results).seconds.median / resultOf(SHARED, results).seconds.median,
        against: REPEATED,
      }),
    },
  ],
};
