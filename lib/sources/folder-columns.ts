// Hive's layout, which Spark, pyarrow, Polars and DuckDB write: `day=2024-05-01/region=eu/part-0.parquet`.

const NULL_VALUE = '__HIVE_DEFAULT_PARTITION__';

/** Writers escape a `%`, so one that starts no UTF-8 escape was meant as it stands. */
function unescaped(text: string): string {
  return text.replaceAll(/(%[\da-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return escapes;
    }
  });
}

/** The key and value of each `key=value` folder in a file's path. Of two with one key, the inner counts. Null is "". */
export function folderColumnsOf(path: string): [key: string, value: string][] {
  const folders: string[] = [];
  for (const name of path.split('/').slice(0, -1)) {
    if (name === '..') folders.pop();
    else folders.push(name);
  }
  const columns = new Map<string, [string, string]>();
  for (const name of folders) {
    const at = name.indexOf('=');
    if (at < 1) continue;
    const [key, value] = [unescaped(name.slice(0, at)), name.slice(at + 1)];
    columns.set(key.toLowerCase(), [key, value === NULL_VALUE ? '' : unescaped(value)]);
  }
  return [...columns.values()];
}
