// The files of a Delta Lake, an Iceberg and a Hudi table at `lake/clicks`, each with a dead file beside a live one.
import { tableFromArrays } from 'apache-arrow';
import { parquetOf } from './columnar-files.ts';

export const idSpec = { features: [{ name: 'id', kind: 'dense' }] };
export const parquetRow = (id) => parquetOf(tableFromArrays({ id: Int32Array.of(id) }));

const tableOf = (folder, log) => ({
  folder: `lake/clicks/${folder}`,
  files: Object.fromEntries(
    Object.entries({ [`${folder}/a.parquet`]: parquetRow(0), [`${folder}/b.parquet`]: parquetRow(1), ...log }).map(
      ([name, content]) => [`lake/clicks/${name}`, content],
    ),
  ),
});

export const TABLES = {
  'Delta Lake': tableOf('day=1', { '_delta_log/00000000000000000001.json': '{"remove":{"path":"day=1/a.parquet"}}' }),
  Iceberg: tableOf('data/day=1', { 'metadata/v2.metadata.json': '{}', 'metadata/snap-1.avro': 'Obj\x01' }),
  Hudi: tableOf('2026/01', { '.hoodie/hoodie.properties': 'hoodie.table.name=clicks' }),
};

/** Ways to name a table's files. The last is what a shell makes of a glob. */
export const sourcesIn = ({ folder }) => [
  ['lake/clicks'],
  ['lake/clicks/'],
  ['lake'],
  [folder],
  [`${folder}/a*`],
  ['lake/**/*.parquet'],
  [`${folder}/a.parquet`, `${folder}/b.parquet`],
];

/** Plain files, in folders that only look like a table's or lie beside one. */
export const NO_TABLE = {
  ...TABLES['Delta Lake'].files,
  'lake/clicks-copy/data/a.parquet': parquetRow(2),
  'lake/clicks-copy/data/b.parquet': parquetRow(3),
  'lake/clicks-copy/metadata/notes.json': '{}',
};
