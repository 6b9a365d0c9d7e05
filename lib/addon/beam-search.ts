import type { Handle } from './handles.ts';

/** native/sampling/beam_search.h describes the search. Make one call at a time on each. */
export interface BeamSearchCalls {
  newBeamSearch(
    tree: Handle<'catalog'>,
    options: { users: number; count: number; beam: number; batchSize: number },
  ): Handle<'beamSearch'>;
  /** Takes the scores of the candidates before, and gives none at the end. `rows` has each user less the first. */
  nextCandidates(
    search: Handle<'beamSearch'>,
    scores: Float64Array,
  ): Promise<{ level: number; users: Int32Array; rows: Uint32Array; items: Uint32Array }>;
  /** `offsets` divides the keys and scores among the users. */
  readBestLeaves(
    search: Handle<'beamSearch'>,
    keys: Handle<'vocabulary'>,
  ): Promise<{ offsets: Int32Array; scores: Float32Array; keyOffsets: Int32Array; keyBytes: Uint8Array }>;
}
