import { addon } from '../../addon/addon.ts';
import type { Handle } from '../../addon/handles.ts';
import type { ByteRequest } from '../../addon/parquet.ts';
import { joinRanges, readRange } from '../../storage/ranges.ts';
import type { StoredFile } from '../../storage/storage.ts';

/** Fetches them all at once. Neighbours, as the columns of a small row group are, share a request to the store. */
export async function answerRequests(
  file: StoredFile,
  channel: Handle<'channel'>,
  requests: ByteRequest[],
): Promise<void> {
  let next = 0;
  const fetches = joinRanges(requests, 0).map(async (joined) => {
    const first = next;
    while (requests[next++].end !== joined.end);
    const own = requests.slice(first, next);
    const bytes = await readRange(file, joined);
    for (const { range, begin, end } of own)
      addon().supply(channel, range, bytes.subarray(begin - joined.begin, end - joined.begin));
  });
  await Promise.all(fetches);
}
