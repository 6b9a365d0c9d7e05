import { availableParallelism } from 'node:os';
import { type RecordBatch, Schema } from 'apache-arrow';
import { placesOf } from '../../arrow/column-names.ts';
import { asDamage } from '../../arrow/damage.ts';
import { namesOf } from '../../arrow/data.ts';
import { SerrateError } from '../../core/error.ts';
import type { StoredFile } from '../../storage/storage.ts';
import { sampleOf, splitOver } from '../arrow/record-batches.ts';
import { wantedPlaces } from '../arrow/wanted-places.ts';
import type { Block, OpenOptions, Part, Wanted } from '../part.ts';
import { type Cursor, decodeSchema } from './cursor.ts';
import { free } from './decoded.ts';
import { schemaExcerpt } from './excerpt.ts';
import { preferDictionary, withoutViews } from './field-types.ts';
import { chunksOf, type Footer, type RowGroup, readFooter } from './footer.ts';
import { readRowGroup } from './row-group.ts';

/** The columns to decode. Those in `exact` reach the caller, so they keep one type in every row group. */
interface Projection {
  places: number[];
  exact: ReadonlySet<number>;
}

/** Where the writer's Arrow types cannot be used, as apache-arrow lacks some, Parquet's own types still hold. */
async function schemaOf(stored: StoredFile, { columns, arrowSchema }: Footer): Promise<Schema> {
  const schema = await decodeSchema(stored, schemaExcerpt(columns, arrowSchema)).catch((error) => {
    if (arrowSchema === undefined || error instanceof SerrateError) throw error;
    return decodeSchema(stored, schemaExcerpt(columns, undefined));
  });
  if (schema.fields.length !== columns.length) throw new Error('its schema has an empty group');
  return new Schema(schema.fields.map(withoutViews), schema.metadata);
}

/** Reads the footer of a Parquet file. Each row group is a block. */
export async function openParquet(stored: StoredFile, sizeBytes: number, opening: OpenOptions): Promise<Part> {
  const file = stored.path;
  const damaged = (error: unknown): never => {
    throw asDamage(error, 'Parquet', { file });
  };
  const footer = await readFooter(stored, sizeBytes).catch(damaged);
  const schema = await schemaOf(stored, footer).catch(damaged);
  const names = namesOf(schema);
  const reading = { stored, threads: opening.threads ?? availableParallelism(), cursors: new Set<Cursor>() };

  async function* batchesIn(groups: readonly RowGroup[], { places, exact }: Projection): AsyncIterable<RecordBatch> {
    try {
      for (const group of groups) {
        const selections = chunksOf(footer, group, places).map((chunks, at) => {
          const place = places[at];
          const selection = { column: footer.columns[place], field: schema.fields[place], chunks };
          return exact.has(place) ? selection : preferDictionary(selection);
        });
        yield* readRowGroup(selections, group.rows, reading);
      }
    } catch (error) {
      damaged(error);
    }
  }

  const projections = new WeakMap<Wanted, Projection>();
  function projectionOf(wanted: Wanted): Projection {
    const projection = projections.get(wanted) ?? {
      places: wantedPlaces(schema, wanted, opening, file),
      exact: new Set(wanted.kept?.flatMap((name) => placesOf(name, names))),
    };
    projections.set(wanted, projection);
    return projection;
  }

  const totalRows = footer.rowGroups.reduce((total, { rows }) => total + rows, 0);
  const blocks = footer.rowGroups.map((group): Block => {
    const { rows, firstRow } = group;
    // By rows, so that progress ends at the file's size whichever columns are read.
    const storedBytes = Math.floor((sizeBytes * rows) / totalRows);
    const split: Block['split'] = (wanted) => {
      const projection = projectionOf(wanted);
      const batches = () => batchesIn([group], projection);
      return splitOver({ file, rows, firstRow, storedBytes, batches, free }, wanted, opening);
    };
    return { rows, split };
  });
  const everything = { places: [...names.keys()], exact: new Set(names.keys()) };
  return {
    file,
    sizeBytes,
    columns: names,
    schema,
    identity: JSON.stringify([sizeBytes, stored.version]),
    read(wanted) {
      projectionOf(wanted);
      return blocks.map((block) => block.split(wanted));
    },
    blocks: async () => blocks,
    sample: (rows) => sampleOf(batchesIn(footer.rowGroups, everything), rows),
    async close() {
      for (const cursor of reading.cursors) cursor.close();
    },
  };
}
