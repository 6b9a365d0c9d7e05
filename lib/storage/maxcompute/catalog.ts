// What the endpoint knows of a table: its columns, and when it changed.
import { z } from 'zod';
import { SerrateError } from '../../core/error.ts';
import { mapFewAtOnce } from '../../core/few-at-once.ts';
import type { TableClient } from './client.ts';
import { fieldsOfXml } from './xml.ts';

const columnsSchema = z.array(z.object({ name: z.string(), type: z.string(), isNullable: z.boolean().default(true) }));
const tableSchema = z.looseObject({ columns: columnsSchema.min(1), partitionKeys: columnsSchema.default([]) });
/** The fields of a table's or a partition's description that change with its rows. */
const CHANGING_FIELDS = ['createTime', 'lastModifiedTime', 'size', 'recordNum', 'partitionSize', 'partitionRecordNum'];

export type TableColumn = z.output<typeof columnsSchema>[number];

export interface TableDescription {
  columns: TableColumn[];
  partitionKeys: TableColumn[];
  /** Changes when the table's rows do. */
  stamp: string;
}

function describe<T extends object>(
  client: TableClient,
  action: string,
  query: Record<string, string>,
  schema: z.ZodType<T>,
): Promise<T & { stamp: string }> {
  return client.retrying(action, async () => {
    const { Schema = '', LastModifiedTime } = fieldsOfXml(await client.askCatalog(query));
    const fields = schema.safeParse(JSON.parse(Schema)).data;
    if (fields === undefined) throw new Error('the reply is no description of a table');
    return { ...fields, stamp: [LastModifiedTime, ...CHANGING_FIELDS.map((name) => Reflect.get(fields, name))].join() };
  });
}

/** Also refuses partitions that do not have the table's keys. */
export async function describeTable(client: TableClient): Promise<TableDescription> {
  const table = await describe(client, 'find the table', {}, tableSchema);
  const { partitions, file } = client.path;
  const form = table.partitionKeys.map(({ name }) => `${name.toLowerCase()}=…`).join('/');
  const odd = partitions.find((partition) => partition.replace(/=[^/]+/g, '=…') !== form);
  if (odd === undefined) return table;
  const cure = form ? `Write each as ${form}.` : 'It has none, so end the path at its name.';
  throw new SerrateError('BAD_OPTION', `${odd} cannot be a partition of this table. ${cure}`, { file });
}

/** Changes when the rows of the client's path do. A partition that is not there is an error. */
export async function stampOfRows(client: TableClient, table: TableDescription): Promise<string> {
  const stamps = await mapFewAtOnce(client.path.partitions, async (partition) => {
    const query = { partition: partition.replace(/=([^/]+)/g, "='$1'").replaceAll('/', ',') };
    return (await describe(client, `find the partition ${partition}`, query, z.looseObject({}))).stamp;
  });
  return stamps.length > 0 ? stamps.join(' ') : table.stamp;
}
