// The process in which DuckDB runs. A query would hold up its own process's exit, and abort it if a worker that had
// started the query were terminated. It takes a SortRequest as JSON, and prints why it failed.
import { rmSync, writeSync } from 'node:fs';
import type { SortRequest } from './sort.ts';

const { folder, limits, sql, values }: SortRequest = JSON.parse(process.argv[2]);

// Nothing is sent here. It closes once the thread that wanted the result has gone, however that happened.
process.stdin.resume().on('close', () => {
  try {
    rmSync(folder, { recursive: true, force: true, maxRetries: 2 });
  } finally {
    process.kill(process.pid, 'SIGKILL');
  }
});

try {
  const { DuckDBInstance, listValue } = await import('@duckdb/node-api');
  const instance = await DuckDBInstance.create(':memory:', {
    autoinstall_known_extensions: 'false',
    autoload_known_extensions: 'false',
    enable_external_file_cache: 'false',
    temp_directory: `${folder}/spill`,
    ...limits,
  });
  const connection = await instance.connect();
  await connection.run('SET allowed_directories = $1', [listValue([folder])]);
  await connection.run('SET enable_external_access = false');
  await connection.run(sql, values);
  connection.closeSync();
  instance.closeSync();
  process.exit(0);
} catch (error) {
  writeSync(1, (error as Error).message.split('\n')[0]);
  process.exit(1);
}
