// Which columns of the events go into histories, and under what names.
import type { Field } from 'apache-arrow';
import { hasColumn, matchColumns, placesOf } from '../../arrow/column-names.ts';
import { SerrateError } from '../../core/error.ts';
import type { Part } from '../../sources/part.ts';
import { wholeColumnsOf } from '../../sources/part-columns.ts';
import { firstRepeat } from '../../spec/refusal.ts';
import { allColumnsOf } from '../loader/keep.ts';
import type { HistorySettings } from './options.ts';

/** A column of the output, and the source's column that it comes from. */
export interface OutputColumn {
  name: string;
  source: string;
}

export interface ChosenColumns {
  isText: boolean;
  /** Those of the source, where the output depends on knowing them all. */
  all: readonly string[];
  /** Those that a row has one value of, and those that it has a list of. */
  own: OutputColumn[];
  lists: OutputColumn[];
}

/** As the first part that has the column states it. */
export function fieldOf(name: string, parts: readonly Part[]): Field | undefined {
  const part = parts.find(({ columns = [], schema }) => schema && hasColumn(name, columns));
  return part?.schema?.fields[placesOf(name, part.columns ?? [])[0]];
}

function checkNamed({ by, orderBy, sequences = [] }: HistorySettings, parts: readonly Part[]): void {
  const [{ file, hasHeader, json }] = parts;
  const known = [...new Set(parts.flatMap(wholeColumnsOf))];
  // JSON and some custom sources do not list their columns.
  if (json !== undefined || known.length === 0) return;
  const cure = `Correct the name in the options.${hasHeader ? ' If the file has no header, set input.columns.' : ''}`;
  const named = [...[by, orderBy].filter((name) => !name.includes('.')), ...sequences];
  const absent = named.filter((name) => !hasColumn(name, known));
  matchColumns(absent, known, { file }, () => cure);
}

/** The parts are those that have columns. */
export function chooseColumns(settings: HistorySettings, parts: readonly Part[]): ChosenColumns {
  const { by, orderBy, sequences, per, input } = settings;
  const isText = parts[0].isText === true;
  const other = parts.find((part) => (part.isText === true) !== isText);
  if (other !== undefined) {
    const message = `only one of it and ${parts[0].file} is text, and a column needs one type. Give all files one format.`;
    throw new SerrateError('BAD_DATA', message, { file: other.file });
  }
  checkNamed(settings, parts);

  const needsAll = sequences === undefined || per === 'event';
  const all = needsAll ? allColumnsOf(parts, input?.absentColumns === 'missing') : [];
  if (needsAll && all.length === 0)
    throw new SerrateError('BAD_OPTION', 'the source does not name its columns. Give it its `columns`.');
  const [user, time] = [by, orderBy].map((name) => all[placesOf(name, all)[0]]);
  const collected = sequences ?? all.filter((name) => name !== user && name !== time);
  if (collected.length === 0) {
    const message = 'it has no column but the user and the time. To collect the times, name them in sequences.';
    throw new SerrateError('BAD_DATA', message, { file: parts[0].file });
  }

  const kept = per === 'user' ? [by] : user === undefined ? [by, ...all] : all;
  const own = kept.map((name) => ({ name, source: name === user ? by : name }));
  const lists = collected.map((source) => ({ name: `${source}_history`, source }));
  const names = [...own, ...lists].map(({ name }) => name);
  if (firstRepeat(names) < 0) return { isText, all, own, lists };
  const message = 'two columns of the output would have this name. Name each once in sequences, or rename the column.';
  throw new SerrateError('BAD_OPTION', message, { column: names[firstRepeat(names)] });
}
