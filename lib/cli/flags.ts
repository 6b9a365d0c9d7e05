import { type Command, InvalidArgumentError, Option } from 'commander';
import type { EncoderOptions, InputOptions } from '../index.ts';

export interface ReadFlags extends Omit<InputOptions, 'format'> {
  inputFormat?: InputOptions['format'];
  where?: string;
  onBadRow?: 'error' | 'skip';
}

export const INPUT_HELP = 'files, folders or globs; - for standard input';

export function wholeNumber(text: string): number {
  const digits = text.replaceAll(/[_,]/g, '');
  if (!/^\d+(e\d+)?$/.test(digits) || !Number.isSafeInteger(Number(digits))) {
    throw new InvalidArgumentError('It must be a whole number.');
  }
  return Number(digits);
}

const BYTE_UNITS = 'KMGT';

/** `2GiB` and `2G` count in powers of 1,024, and `2GB` in powers of 1,000. */
function byteCount(text: string): number {
  const [, number, unit, suffix] =
    /^(\d+(?:\.\d+)?) ?([KMGT]?)(i?B?)$/.exec(text.toUpperCase().replace('I', 'i')) ?? [];
  if (number === undefined) throw new InvalidArgumentError('It must be a size, such as 512MiB or 2GiB.');
  return Math.floor(
    Number(number) * (suffix === 'B' ? 1000 : 1024) ** (unit === '' ? 0 : 1 + BYTE_UNITS.indexOf(unit)),
  );
}

export function addMemoryFlag(command: Command, what = 'counts', byDefault = 'half of the memory available'): Command {
  return command.option(
    '--memory-limit <size>',
    `such as 2GiB, beyond which ${what} go to disk; default: ${byDefault}`,
    byteCount,
  );
}

export function shardOf(text: string): { index: number; count: number } {
  const [index, count] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < count) return { index, count };
  throw new InvalidArgumentError('It must be a rank, from 0, and the count of ranks, such as 0/4.');
}

export function commaList(text: string): string[] {
  return text.split(',');
}

export function addEncoderFlags(command: Command): Command {
  return command
    .option('--device <device>', 'auto (default), cpu, cuda or cuda:N')
    .option('--threads <count>', 'default: one for each core', wholeNumber);
}

export function addInputFlags(command: Command): Command {
  return command
    .option('--delimiter <text>', String.raw`between cells (\t for a tab); detected by default`, (text) =>
      text.replaceAll('\\t', '\t'),
    )
    .addOption(new Option('--quote <mark>', 'none makes a quote an ordinary character').choices(['"', 'none']))
    .addOption(new Option('--escape <style>', 'of a quote inside a quoted cell').choices(['double', 'backslash']))
    .option('--columns <a,b>', 'column names, for files with no header', commaList)
    .option('--encoding <label>', 'such as windows-1252; default utf-8')
    .addOption(new Option('--decimal <mark>', 'the mark before a fraction').choices(['.', ',']))
    .option('--missing <a,b>', 'more spellings of a missing cell', commaList)
    .addOption(new Option('--short-rows <policy>', 'what a row with too few cells is').choices(['error', 'fill']))
    .addOption(
      new Option('--absent-columns <policy>', 'what a column is in a file that lacks it').choices(['error', 'missing']),
    )
    .option('--input-format <format>', 'overrides detection by content');
}

export function addReadFlags(command: Command): Command {
  return addInputFlags(command)
    .option('--where <expression>', 'only the rows for which it is true')
    .addOption(new Option('--on-bad-row <policy>', 'stop, or skip and count').choices(['error', 'skip']));
}

export function encoderOptions({ device, threads }: EncoderOptions): EncoderOptions {
  return { device, threads };
}

export function inputOptions(flags: ReadFlags): InputOptions {
  const {
    delimiter,
    quote,
    columns,
    encoding,
    decimal,
    missing,
    shortRows,
    absentColumns,
    inputFormat: format,
  } = flags;
  return {
    delimiter,
    quote,
    escape: flags.escape,
    columns,
    encoding,
    decimal,
    missing,
    shortRows,
    absentColumns,
    format,
  };
}

export function readOptions(flags: ReadFlags): { input: InputOptions } & Pick<ReadFlags, 'where' | 'onBadRow'> {
  return { input: inputOptions(flags), where: flags.where, onBadRow: flags.onBadRow };
}
