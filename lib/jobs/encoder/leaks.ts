// A target statistic leaves out a row's own label only in training, and only where the row has the name and number that
// it had in the fit. So the fit notes its sources, and these warn where a call may break that.
import { createHash } from 'node:crypto';
import type { Data } from 'apache-arrow';
import { type ArrowData, batchesOf } from '../../arrow/data.ts';
import { cached } from '../../core/cached.ts';
import { warn } from '../../core/error.ts';
import { mapFewAtOnce } from '../../core/few-at-once.ts';
import { type FittedSource, type KeyStatistic, type Model, statisticOf } from '../../plan/model.ts';
import type { Plan } from '../../plan/plan.ts';
import { isTarget } from '../../plan/statistics.ts';
import { fingerprintOfPart } from '../../sources/file.ts';
import type { Part } from '../../sources/part.ts';
import { rowNameOf } from '../../sources/row-name.ts';

/** Of each of a table's buffers: enough to show another order of its rows. */
const SAMPLE_BYTES = 256;
/** Small files of few distinct values may be equal by chance. */
const LEAST_COPIED_SIZE = 1024;

/** Some rows that a call reads. They have no `source` where they cannot be known again. */
interface ReadRows {
  file?: string;
  source?: FittedSource;
}

/** What a call does with its rows. */
interface Use {
  isTraining: boolean;
  where?: string;
}

function digestOf(pieces: Iterable<Uint8Array | string>): string {
  const hash = createHash('sha256');
  for (const piece of pieces) hash.update(piece);
  return hash.digest('base64url').slice(0, 12);
}

function* samplesOf({ values, valueOffsets, children }: Data): Iterable<Uint8Array> {
  for (const array of [values, valueOffsets] as (ArrayBufferView | undefined)[])
    if (array) yield new Uint8Array(array.buffer, array.byteOffset, Math.min(array.byteLength, SAMPLE_BYTES));
  for (const child of children) yield* samplesOf(child);
}

function sourceOfTable(table: ArrowData, name: string): FittedSource {
  const first = batchesOf(table).find(({ numRows }) => numRows > 0);
  return { name, size: table.numRows, fingerprint: digestOf(first ? samplesOf(first.data) : []) };
}

async function sourceOfPart(part: Part): Promise<FittedSource | undefined> {
  const { file, sizeBytes, identity, table } = part;
  if (table !== undefined) return sourceOfTable(table.data, table.rowName);
  if (identity === undefined) return undefined;
  if (sizeBytes === undefined) return { name: '', size: 0, fingerprint: digestOf([identity]) };
  return { name: rowNameOf(file), size: sizeBytes, fingerprint: await fingerprintOfPart(part) };
}

/** Leaves out those that can be read only once. */
export async function sourcesOf(parts: readonly Part[], where: string | undefined): Promise<FittedSource[]> {
  const sources = await mapFewAtOnce(parts, sourceOfPart);
  return sources.flatMap((source) => (source ? { ...source, ...(where !== undefined && { where }) } : []));
}

/** A source is filed under its name, and under its bytes, which a renamed copy has too. */
const nameKeyOf = ({ size, name }: Pick<FittedSource, 'size' | 'name'>): string => `${size} ${name}`;
const bytesKeyOf = ({ size, fingerprint }: FittedSource): string => `${size}#${fingerprint}`;

const sourcesByKey = cached(({ sources }: KeyStatistic) => {
  const groups = new Map<string, FittedSource[]>();
  for (const source of sources)
    for (const key of source.fingerprint ? [nameKeyOf(source), bytesKeyOf(source)] : [nameKeyOf(source)])
      if (groups.get(key)?.push(source) === undefined) groups.set(key, [source]);
  return groups;
});

/** The fitted sources of that name and those bytes. A remote file has no fingerprint, and is known by its size. */
function matchesOf(statistic: KeyStatistic, source: FittedSource): FittedSource[] {
  const named = sourcesByKey(statistic).get(nameKeyOf(source)) ?? [];
  return named.filter(({ fingerprint }) => !fingerprint || !source.fingerprint || fingerprint === source.fingerprint);
}

function isRisky(statistic: KeyStatistic, source: FittedSource | undefined, { isTraining, where }: Use): boolean {
  if (source === undefined) return isTraining;
  if (isTraining) return matchesOf(statistic, source).length === 0;
  const copies = sourcesByKey(statistic).get(bytesKeyOf(source)) ?? [];
  // Two filters are taken to split the rows between them.
  return [...matchesOf(statistic, source), ...copies].some(
    (fitted) => !fitted.where || !where || fitted.where === where,
  );
}

const warningsOf = cached((_: Model) => new Set<string>());
const targetsOf = new WeakMap<Plan, string[]>();

/** Those whose leaks would reach a model: without labels, nothing can be trained. */
function targetsIn(model: Model, plan: Plan): string[] {
  if (model.statistics === undefined || model.statistics.size === 0) return [];
  const targets =
    targetsOf.get(plan) ??
    (plan.outputs.some(({ samplerRole }) => samplerRole === 'label')
      ? plan.outputs.filter((output) => isTarget(model, output)).map(({ name }) => name)
      : []);
  targetsOf.set(plan, targets);
  return targets;
}

function warnOfRows(model: Model, targets: string[], read: ReadRows[], use: Use): void {
  for (const name of targets) {
    const risky = read.find(({ source }) => isRisky(statisticOf(model, name), source, use));
    if (risky === undefined) continue;
    const what = risky.file ?? 'the input';
    const message = use.isTraining
      ? `${what} is not known as a source that "${name}" was fitted on. If it holds fitted rows under another name or ` +
        'number, their target statistic includes their own labels: train on the very files or tables of the fit. ' +
        'Rows that the fit never saw are safe.'
      : `"${name}" was fitted on ${what}, whose rows get their own labels in its target statistic except in training. ` +
        'To train on them, set mode to "train". Evaluate on rows that the fit never saw.';
    if (!warningsOf(model).has(message)) warn(message);
    warningsOf(model).add(message);
    return;
  }
}

/** Warns once for an encoder and a file. */
export async function warnOfLeaks(model: Model, plan: Plan, parts: readonly Part[], use: Use): Promise<void> {
  const targets = targetsIn(model, plan);
  if (targets.length === 0) return;
  const read = await mapFewAtOnce(parts, async (part) => ({ file: part.file, source: await sourceOfPart(part) }));
  warnOfRows(model, targets, read, use);
}

/** The same for the rows of one call. Plain objects have no table. */
export function warnOfLeaksIn(model: Model, plan: Plan, table: ArrowData | undefined, use: Use): void {
  const targets = targetsIn(model, plan);
  // A server's requests are not worth a fingerprint.
  const mayMatch = (name: string): boolean =>
    sourcesByKey(statisticOf(model, name)).has(nameKeyOf({ size: table?.numRows ?? 0, name: '' }));
  warnOfRows(model, targets, [{ source: table && targets.some(mayMatch) ? sourceOfTable(table, '') : undefined }], use);
}

/** A row that was fitted under two names is in two folds, and leaving one out leaves the other in. */
export function warnOfCopies(statistics: ReadonlyMap<string, KeyStatistic>): void {
  for (const [feature, { sources }] of statistics) {
    const names = new Map<string, string>();
    for (const { name, size, fingerprint } of sources) {
      if (!fingerprint || size < LEAST_COPIED_SIZE) continue;
      const other = names.get(`${size} ${fingerprint}`) ?? name;
      names.set(`${size} ${fingerprint}`, other);
      if (other === name) continue;
      const copies = `"${name}" seems to be a copy of ${other ? `"${other}"` : 'the first table'}`;
      warn(`${copies}, so in training the statistic of "${feature}" holds each row's own label. Fit on one.`);
      return;
    }
  }
}
