// All that DuckDB does. Its SQL holds no name, value or path of the user's.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { SerrateError } from '../../core/error.ts';
import { failing } from '../../storage/system-error.ts';
import type { HistorySettings } from './options.ts';
import { type StagedEvents, stagedName } from './stage.ts';

export interface SortRequest {
  folder: string;
  limits: Record<string, string>;
  sql: string;
  values: (string | number)[];
}

const PACKAGE = '@duckdb/node-api';
const MAIN = fileURLToPath(new URL('sort-main.js', import.meta.url));
/** What the two processes take beside DuckDB's data. */
const RESERVED_BYTES = 320 << 20;
/** DuckDB's limit leaves out what its allocator has not given back yet. */
const COUNTED_SHARE = 0.6;
/** Each thread of DuckDB holds this many rows while it merges, with a header for each cell. */
const MERGED_ROWS = 122_880;
const CELL_HEADER_BYTES = 16;
const GROUP_BYTES = 4 << 20;
const [LEAST_GROUP_ROWS, MOST_GROUP_ROWS] = [2048, 122_880];

/** Users come in the order of a hash, so that no row group favours the early ids or the late ones. */
function sortingSql({ per }: HistorySettings): string {
  const [user, time] = [stagedName(0), stagedName(1)];
  const direction = per === 'event' ? 'ASC' : 'DESC';
  return `COPY (
    SELECT * EXCLUDE (file_row_number)
    FROM read_parquet($1, hive_partitioning = false, file_row_number = true)
    ORDER BY hash(${user}), ${user}, ${time} ${direction}, file_row_number ${direction}
  ) TO $2 (FORMAT parquet, COMPRESSION snappy, ROW_GROUP_SIZE $3, DICTIONARY_SIZE_LIMIT 0)`;
}

function limitsFor({ rows, sizeBytes, columns }: StagedEvents, settings: HistorySettings): Record<string, string> {
  const limitBytes = Math.floor((Math.min(settings.memoryLimit, 2 ** 50) - RESERVED_BYTES) * COUNTED_SHARE);
  const mergedBytes = MERGED_ROWS * (sizeBytes / rows + CELL_HEADER_BYTES * columns.length);
  const threads = Math.min(settings.threads, Math.max(1, Math.floor(limitBytes / 2 / mergedBytes)));
  return { memory_limit: `${limitBytes}B`, threads: String(threads) };
}

function failureOf(reason: string, signal: NodeJS.Signals | null, folder: string): SerrateError {
  if (signal === 'SIGKILL' || (reason.startsWith('Out of Memory') && !reason.includes('offload'))) {
    const message = signal
      ? 'the sort was killed, as it is when the machine runs out of memory. Lower memoryLimit.'
      : `sorting the events needs more memory. Raise memoryLimit, or collect fewer sequences. (${reason})`;
    return new SerrateError('LIMIT', message);
  }
  const cure = `Check that its disk has room, and that ${PACKAGE} is installed for this platform.`;
  const message = `DuckDB cannot sort the events in this folder (TMPDIR). ${cure} (${signal ?? reason})`;
  return new SerrateError('IO', message, { file: dirname(folder) });
}

/** Throws if DuckDB is not installed. Call it before reading any events. */
export function checkDuckDb(): void {
  try {
    createRequire(import.meta.url).resolve(PACKAGE);
  } catch (cause) {
    const message = `histories need DuckDB, which is not installed. Run "npm install ${PACKAGE}".`;
    throw new SerrateError('INCOMPATIBLE', message, {}, { cause });
  }
}

/** Sorts staged events by user, and then as the cutter needs them. Both files are in a folder that is its own. */
export async function sortEvents(
  from: string,
  to: string,
  staged: StagedEvents,
  settings: HistorySettings,
): Promise<void> {
  const { signal } = settings;
  signal?.throwIfAborted();
  const groupRows = Math.floor((GROUP_BYTES * staged.rows) / staged.sizeBytes);
  const request: SortRequest = {
    folder: dirname(to),
    limits: limitsFor(staged, settings),
    sql: sortingSql(settings),
    values: [from, to, Math.min(Math.max(groupRows, LEAST_GROUP_ROWS), MOST_GROUP_ROWS)],
  };
  const child = spawn(process.execPath, [MAIN, JSON.stringify(request)], { stdio: ['pipe', 'pipe', 'ignore'] });
  const kill = (): boolean => child.kill('SIGKILL');
  signal?.addEventListener('abort', kill);
  const [[status, ending], reason] = await Promise.all([once(child, 'close'), child.stdout ? text(child.stdout) : ''])
    .catch(failing('start a process to sort the events', process.execPath))
    .finally(() => signal?.removeEventListener('abort', kill));
  signal?.throwIfAborted();
  if (status !== 0) throw failureOf(reason, ending, request.folder);
}
