// All that DuckDB does. Its SQL holds no name, value or path of the user's.
import { dirname, join } from 'node:path';
import type * as DuckDb from '@duckdb/node-api';
import { SerrateError } from '../../core/error.ts';
import type { HistorySettings } from './options.ts';
import { type StagedEvents, stagedName } from './stage.ts';

export type Sorter = (from: string, to: string, staged: StagedEvents, settings: HistorySettings) => Promise<void>;

/** What the process takes beside DuckDB. */
const RESERVED_BYTES = 256 << 20;
/** DuckDB's limit leaves out what its allocator has not given back yet. */
const COUNTED_SHARE = 0.6;
/** Each thread of DuckDB holds this many rows while it merges, with a header for each cell. */
const MERGED_ROWS = 122_880;
const CELL_HEADER_BYTES = 16;
const GROUP_BYTES = 4 << 20;
const [LEAST_GROUP_ROWS, MOST_GROUP_ROWS] = [2048, 122_880];
/** An interruption is lost if it comes before the query starts. */
const INTERRUPT_INTERVAL_MS = 50;

/** Users come in the order of a hash, so that no row group favours the early ids or the late ones. */
function sortingSql({ columns }: StagedEvents, { per }: HistorySettings): string {
  const [user, time] = [stagedName(0), stagedName(1)];
  const direction = per === 'event' ? 'ASC' : 'DESC';
  return `COPY (
    SELECT ${columns.map((_, place) => stagedName(place)).join(', ')}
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

function explained(cause: unknown, folder: string): SerrateError {
  const [reason] = String((cause as Error).message).split('\n');
  const isMemory = reason.startsWith('Out of Memory') && !reason.includes('offload');
  const message = isMemory
    ? `sorting the events needs more memory. Raise memoryLimit, or collect fewer sequences. (${reason})`
    : `cannot sort the events in this folder (TMPDIR). Check that its disk has room. (${reason})`;
  return new SerrateError(isMemory ? 'LIMIT' : 'IO', message, isMemory ? {} : { file: dirname(folder) }, { cause });
}

function sorterOf({ DuckDBInstance, listValue }: typeof DuckDb): Sorter {
  return async (from, to, staged, settings) => {
    const { signal } = settings;
    const folder = dirname(to);
    const groupRows = Math.floor((GROUP_BYTES * staged.rows) / staged.sizeBytes);
    let instance: DuckDb.DuckDBInstance | undefined;
    let connection: DuckDb.DuckDBConnection | undefined;
    const timer = signal && setInterval(() => signal.aborted && connection?.interrupt(), INTERRUPT_INTERVAL_MS);
    try {
      instance = await DuckDBInstance.create(':memory:', {
        autoinstall_known_extensions: 'false',
        autoload_known_extensions: 'false',
        enable_external_file_cache: 'false',
        temp_directory: join(folder, 'spill'),
        ...limitsFor(staged, settings),
      });
      connection = await instance.connect();
      await connection.run('SET allowed_directories = $1', [listValue([folder])]);
      await connection.run('SET enable_external_access = false');
      const boundedRows = Math.min(Math.max(groupRows, LEAST_GROUP_ROWS), MOST_GROUP_ROWS);
      await connection.run(sortingSql(staged, settings), [from, to, boundedRows]);
    } catch (error) {
      signal?.throwIfAborted();
      throw explained(error, folder);
    } finally {
      clearInterval(timer);
      connection?.closeSync();
      instance?.closeSync();
    }
  };
}

/** Sorts staged events by user, and then as the cutter needs them. Both files are in a folder that it may spill to. */
export async function loadSorter(): Promise<Sorter> {
  try {
    return sorterOf(await import('@duckdb/node-api'));
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const state = code === 'ERR_MODULE_NOT_FOUND' ? 'is not installed' : `cannot be loaded (${message.split('\n')[0]})`;
    const text = `histories need DuckDB, which ${state}. Run "npm install @duckdb/node-api".`;
    throw new SerrateError('INCOMPATIBLE', text, {}, { cause });
  }
}
