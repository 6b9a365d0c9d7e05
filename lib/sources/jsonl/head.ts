import type { Dialect, JsonInput, JsonStep } from '../../addon/splits.ts';
import { hasColumn } from '../../arrow/column-names.ts';
import { cached } from '../../core/cached.ts';
import { SerrateError } from '../../core/error.ts';
import { folderColumnsOf } from '../folder-columns.ts';
import type { ColumnKind, OpenOptions, Part, Wanted } from '../part.ts';
import type { HeadReader } from '../text/part.ts';
import { refuseAbsent } from './absent-keys.ts';
import { refuseOtherForms } from './forms.ts';
import { sampleRows } from './sample.ts';
import { type KeySummary, Survey } from './survey.ts';

/** For a column that no spec describes, such as a table's ids. */
const ANY_SHAPE = { mostLists: 2, takesMaps: true, splitsText: true };

const kindsByName = cached((kinds: readonly ColumnKind[]) => {
  const byName = new Map<string, ColumnKind[]>();
  for (const kind of kinds) {
    const name = kind.name.toLowerCase();
    if (byName.get(name)?.push(kind) === undefined) byName.set(name, [kind]);
  }
  return byName;
});

/** What all that read the column allow. */
function useOf(name: string, { columnKinds }: OpenOptions): Omit<JsonInput, 'paths'> & typeof ANY_SHAPE {
  const alike = (columnKinds && kindsByName(columnKinds).get(name.toLowerCase())) ?? [{ name }];
  const kinds = alike.some((kind) => kind.name === name) ? alike.filter((kind) => kind.name === name) : alike;
  const shapes = kinds.map(({ shape = ANY_SHAPE }) => shape);
  return {
    mostLists: shapes.reduce((least, { mostLists }) => Math.min(least, mostLists), ANY_SHAPE.mostLists),
    takesMaps: shapes.every(({ takesMaps }) => takesMaps),
    splitsText: shapes.some(({ splitsText }) => splitsText),
    holdsKeys: kinds.some(({ numbersApartBy }) => numbersApartBy === undefined),
  };
}

/** The key of that very name, then the path that the first rows have, whose keys may hold dots, then the plain path. */
function pathsOf(name: string, summary: KeySummary | undefined): JsonStep[][] {
  const plain = name.split('.').map((step): JsonStep => {
    const key = step.replace(/(\[\])+$/, '');
    return { key, lists: (step.length - key.length) / 2 };
  });
  // The keys take the name's case, which comes first in every row.
  let end = 0;
  const seen = summary?.path.map(({ key, lists }): JsonStep => {
    const start = end;
    end += key.length + 2 * lists + 1;
    return { key: name.slice(start, start + key.length), lists };
  });
  const paths = [[{ key: name, lists: 0 }], ...(seen ? [seen] : []), ...(plain.length > 1 ? [plain] : [])];
  return [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()];
}

function inputOf(name: string, isKept: boolean, survey: Survey, file: string, opening: OpenOptions): JsonInput {
  const summary = survey.find(name);
  const paths = pathsOf(name, summary);
  if (isKept) {
    const isFlat = (path: JsonStep[]): boolean => path.every(({ lists }) => lists === 0);
    if (isFlat(summary?.path ?? [])) return { paths: paths.filter(isFlat), isKept };
    const message = 'a path through a list cannot be kept. Keep the whole list.';
    throw new SerrateError('BAD_OPTION', message, { file, column: name });
  }
  const use = useOf(name, opening);
  const allowed = [...(summary?.kinds ?? [])].filter(
    ([kind]) => (kind !== 'object' || use.takesMaps) && (kind !== 'list' || use.mostLists > 0),
  );
  const usualKind = allowed.sort((a, b) => b[1] - a[1])[0]?.[0];
  return { paths, ...use, usualKind, hasInnerLists: summary?.hasInnerLists && use.mostLists > 1 };
}

/** The characters outside ASCII that are in the names or are their capitals, each with its lower case. */
function foldsOf(names: readonly string[]): string[][] {
  const own = names.flatMap((name) => name.match(/[^\0-\x7F]/gu) ?? []);
  const all = new Set(own.flatMap((character) => [character, character.toUpperCase()]));
  return [...all].map((from) => [from, from.toLowerCase()]).filter(([from, to]) => from !== to);
}

function dialectOf(
  { inputs, verbatimInputs = 0 }: Wanted,
  survey: Survey,
  file: string,
  opening: OpenOptions,
): Dialect {
  const json = {
    inputs: inputs.map((name, at) => inputOf(name, at >= inputs.length - verbatimInputs, survey, file, opening)),
    folds: foldsOf(inputs),
    keepsAll: opening.keep === 'all' && verbatimInputs > 0,
    bytesPerValue: Math.max(survey.characters, 1) / Math.max(survey.rows * inputs.length, 1),
  };
  const lines = { delimiter: '', cellCount: 0, cells: [], fillsShortRows: false, keepsBareEnd: true };
  return { ...lines, quoting: 'none', decimal: 'pointAssumed', missing: opening.input.missing ?? [], json };
}

export const readJsonHead: HeadReader = async (peek, file, opening) => {
  await refuseOtherForms(peek, file);
  const { featureColumns, labelColumns, optionalColumns = [], keep = [] } = opening;
  const folders = folderColumnsOf(file).map(([key]) => key);
  const needed = [
    ...featureColumns.filter((name) => !hasColumn(name, optionalColumns)),
    ...(keep === 'all' ? [] : keep),
  ].filter((name) => !hasColumn(name, folders));
  const hoped = [...labelColumns, ...optionalColumns];
  const survey = await Survey.of(peek, { needed, hoped, wantsAllKeys: keep === 'all' });
  let parts: readonly Part[] = [];
  const setSource = (all: readonly Part[]): void => {
    parts = all;
  };
  return {
    columns: survey.hasLines ? [...(survey.rows > 0 ? survey.keys : new Set([...needed, ...labelColumns]))] : undefined,
    dataByte: 0,
    dataLine: 1,
    identity: ['jsonl'],
    dialectFor(wanted) {
      // Where no line is an object, the addon says why of each.
      if (survey.rows > 0) refuseAbsent(wanted, survey, { file, parts }, opening);
      return dialectOf(wanted, survey, file, opening);
    },
    described: {
      isText: true,
      json: {
        paths: [...survey.paths],
        isWhole: survey.isWhole,
        listLevels: (name) => survey.listLevelsOf(name),
        setSource,
      },
      sample: (rows) => sampleRows(peek, rows, file, opening),
    },
  };
};
