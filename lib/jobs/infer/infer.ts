import { z } from 'zod';
import { addon } from '../../addon/addon.ts';
import { placesOf } from '../../arrow/column-names.ts';
import { SerrateError, warn } from '../../core/error.ts';
import { mapFewAtOnce } from '../../core/few-at-once.ts';
import { readOptions } from '../../core/validation.ts';
import { closeParts, openSource } from '../../sources/source.ts';
import type { InputOptions } from '../../spec/input-schema.ts';
import type { FeatureSpec, SpecOfFeatures } from '../../spec/schema.ts';
import type { Source } from '../../spec/source.ts';
import { schemas } from '../options.ts';
import { type SampledColumn, summarize } from './column.ts';
import { draftFeature } from './feature.ts';
import { nameSuggests, withoutType } from './names.ts';
import { type Sample, takeSample } from './sample.ts';

export interface InferOptions {
  /** How to read the source. The draft repeats it. */
  input?: InputOptions;
  /** How many of the first rows to look at. Default 10,000. */
  rows?: number;
}

/** All but sure to show what is in one row of a thousand. */
const DEFAULT_ROWS = 10_000;

const optionsSchema = z.strictObject({ input: schemas.read.shape.input, rows: z.int().min(1).default(DEFAULT_ROWS) });

const UNFIT_LABEL =
  'it is named as a label, but not every row has a number. Fill it, or derive a label with "positive".';

/** The columns that are likely labels. Each has a number in every sampled row, since a missing label is an error. */
async function findLabels({ columns, input, isHeaderless }: Sample): Promise<SampledColumn[]> {
  const holding = async (kind: 'numbers' | 'flags', candidates: SampledColumn[], leastDistinct = 0) => {
    const scalars = candidates.filter(
      ({ skipReason, shape, leaf }) => skipReason === undefined && shape === 'scalar' && leaf !== 'time',
    );
    const summaries = await Promise.all(scalars.map((column) => summarize(column, { decimal: input.decimal })));
    return scalars.filter(({ rows }, at) => {
      const { numbers, distinct } = summaries[at];
      return numbers.count === rows && (kind === 'numbers' || numbers.areFlags) && distinct >= leastDistinct;
    });
  };
  if (isHeaderless) {
    const cells = columns.filter(({ isFolder }) => !isFolder);
    const ends = cells.length > 1 ? [cells[0], cells[cells.length - 1]] : [];
    return [...(await holding('flags', ends, 2)), ...(await holding('flags', ends))].slice(0, 1);
  }
  const named = (hint: 'label' | 'outcome' | 'rating') => columns.filter(({ name }) => nameSuggests(hint, name));
  const labels = [...(await holding('numbers', named('label'))), ...(await holding('flags', named('outcome')))];
  return labels.length > 0 ? labels : holding('numbers', named('rating'));
}

/** Names what reads a column such as `user_id:token` without the type, unless another would have that name too. */
function namer(columns: readonly SampledColumn[]): (column: string) => { name: string; column?: string } {
  const names = columns.map(({ name }) => withoutType(name));
  return (column) => {
    const name = withoutType(column);
    return name === column || placesOf(name, names).length > 1 ? { name: column } : { name, column };
  };
}

async function draftSpec(sample: Sample): Promise<SpecOfFeatures> {
  const { columns, input } = sample;
  const labels = await findLabels(sample);
  const naming = namer(columns);
  const features: FeatureSpec[] = [];
  const drafts = await mapFewAtOnce(columns, (column) => {
    if (labels.includes(column)) return undefined;
    const isLabel = column.skipReason === undefined && nameSuggests('label', column.name);
    return isLabel ? UNFIT_LABEL : draftFeature(column, input.decimal);
  });
  for (const [place, draft] of drafts.entries()) {
    if (draft === undefined) continue;
    const column = columns[place];
    if (typeof draft !== 'string') features.push({ ...naming(column.name), ...draft, ...naming(column.name) });
    else warn(`left out column ${column.name === '' ? place : JSON.stringify(column.name)}: ${draft}`);
  }
  if (features.length === 0) {
    throw new SerrateError(
      'BAD_DATA',
      'no column makes a feature. Check the input options, or write the spec by hand.',
    );
  }
  if (labels.length === 0) warn('no column looks like a label. To train, name one in "labels".');
  const spec = {
    input: Object.keys(input).length > 0 ? input : undefined,
    labels: labels.length > 0 ? labels.map(({ name }) => (naming(name).column ? naming(name) : name)) : undefined,
    features,
  };
  // The round trip drops the keys that are undefined.
  return JSON.parse(JSON.stringify(spec));
}

/**
 * Drafts a spec from the first rows of a source, to be read and edited. Each column becomes a label or a feature, or is
 * named in a warning. A stream or an iterable is used up.
 */
export async function inferSpec(source: Source, options?: InferOptions): Promise<SpecOfFeatures> {
  const { input = {}, rows } = readOptions(optionsSchema, options);
  const parts = await openSource(source, { input, featureColumns: [], labelColumns: [], alsoRead: 'all' });
  const sample = await takeSample(parts, input, rows).finally(() => closeParts(parts));
  if (sample.columns.every((column) => column.isFolder || (column.rows === 0 && column.skipReason === undefined))) {
    throw new SerrateError('BAD_DATA', 'there are no rows to draft a spec from. Pass a source that has some.', {
      file: parts[0]?.file,
    });
  }
  return draftSpec(sample).finally(() => {
    for (const { chunks } of sample.columns) chunks.forEach(addon().drop);
  });
}
