import { hasColumn, matchColumns } from '../../arrow/column-names.ts';
import { SerrateError } from '../../core/error.ts';
import { columnNamesOf } from '../../sources/part-columns.ts';
import type { Spec } from '../../spec/schema.ts';
import type { Source } from '../../spec/source.ts';
import type { ExportJob } from './job.ts';

export interface RatingColumns {
  customer?: string;
  product?: string;
  label?: string;
}

const CURE = 'Name the columns with customer, product and label, or give a spec.';

/** The spec that stands for two columns of ids and a rating. */
export async function ratingsSpec(job: ExportJob, train: Source, names: RatingColumns): Promise<Spec> {
  const { customer = 'customer', product = 'product' } = names;
  const named = [customer, product, ...(names.label === undefined ? [] : [names.label])];
  const parts = await job.open(await job.makeRereadable(train), { input: {}, featureColumns: named, labelColumns: [] });
  const part = parts.find(({ columns }) => columns !== undefined);
  const columns = part && (await columnNamesOf(part));
  const place = { file: (part ?? parts[0])?.file };
  if (columns === undefined) throw new SerrateError('BAD_DATA', 'train has no rows. Check the source.', place);
  matchColumns(named, columns, place, () => CURE);
  const others = columns.filter((column) => !hasColumn(column, named));
  if (names.label === undefined && others.length !== 1) {
    const cause =
      others.length === 0 ? 'no column is left for the label' : `the label could be any of ${others.join(', ')}`;
    throw new SerrateError('BAD_OPTION', `${cause}. ${CURE}`, place);
  }
  return {
    labels: [names.label ?? others[0]],
    idType: 'int64',
    features: [customer, product].map((name) => ({ name, kind: 'sparse', ids: { method: 'identity' } })),
  };
}
