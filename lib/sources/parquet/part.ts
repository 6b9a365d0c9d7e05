import type { Schema } from 'apache-arrow';
import { addon } from '../../addon/addon.ts';
import type { Handle } from '../../addon/handles.ts';
import type { ParquetColumn } from '../../addon/parquet.ts';
import { COLUMN_CURE, hasColumn, LABEL_CURE } from '../../arrow/column-names.ts';
import { inputType, resolveColumns } from '../../arrow/column-paths.ts';
import { namesOf } from '../../arrow/data.ts';
import { describeType } from '../../arrow/describe.ts';
import { markedTypeOf } from '../../arrow/uuid.ts';
import { placesToKeep } from '../../batch/kept.ts';
import { cached } from '../../core/cached.ts';
import type { StoredFile } from '../../storage/storage.ts';
import { sampleOf } from '../arrow/record-batches.ts';
import type { Block, OpenOptions, Part, Wanted } from '../part.ts';
import { readFooter } from './footer.ts';
import { recordBatchesIn } from './sample.ts';
import { schemaOf } from './schema.ts';

/** The inputs, then the kept columns. Throws where one is absent, or of a type that cannot be read. */
function columnsOf(schema: Schema, wanted: Wanted, { labelColumns }: OpenOptions, file: string): ParquetColumn[] {
  const { fields } = schema;
  const cure = (column: string): string => (hasColumn(column, labelColumns) ? LABEL_CURE : COLUMN_CURE);
  const paths = resolveColumns(wanted.inputs, fields, { file }, cure);
  const kept = placesToKeep(wanted.kept ?? [], namesOf(schema), file);
  wanted.keptSchema?.addTypes(
    kept.map((place) => markedTypeOf(fields[place])),
    file,
  );
  return [
    ...paths.map((path) => ({ path, type: inputType(fields[path[0]], path) })),
    ...kept.map((place) => ({ path: [place], type: describeType(fields[place].type) })),
  ];
}

/** Reads the footer of a Parquet file. Each row group is a block. */
export async function openParquet(stored: StoredFile, sizeBytes: number, opening: OpenOptions): Promise<Part> {
  const { path: file, stamp: local } = stored;
  const footer = await readFooter(stored, sizeBytes);
  const schema = schemaOf(footer);
  const projectionOf = cached(
    (wanted: Wanted): Handle<'parquetProjection'> =>
      addon().projectParquet(footer.handle, columnsOf(schema, wanted, opening, file), wanted.kept?.length ?? 0),
  );

  const totalRows = footer.groupRows.reduce((total, rows) => total + rows, 0);
  let nextRow = 0;
  const blocks = Array.from(footer.groupRows, (rows, group): Block => {
    const firstRow = nextRow;
    nextRow += rows;
    // By rows, so that progress ends at the file's size whichever columns are read.
    const storedBytes = Math.floor((sizeBytes * rows) / totalRows);
    const split: Block['split'] = (wanted) => {
      const parquet = { projection: projectionOf(wanted), group, storedBytes };
      return { file, rows, native: { parquet, local, firstRow }, remote: local ? undefined : stored };
    };
    return { rows, split };
  });
  return {
    file,
    sizeBytes,
    columns: namesOf(schema),
    schema,
    identity: JSON.stringify([sizeBytes, stored.version]),
    read(wanted) {
      projectionOf(wanted);
      return blocks.map((block) => block.split(wanted));
    },
    blocks: async () => blocks,
    sample: (rows) => sampleOf(recordBatchesIn(stored, footer, schema, rows), rows),
  };
}
