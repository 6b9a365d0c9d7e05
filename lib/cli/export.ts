import { Command, Option } from 'commander';
import { type EncoderOptions, exportRecordIo, exportTfRecord, loadEncoder, type TfRecordOptions } from '../index.ts';
import {
  addEncoderFlags,
  addReadFlags,
  commaList,
  encoderOptions,
  INPUT_HELP,
  type ReadFlags,
  readOptions,
  wholeNumber,
} from './flags.ts';
import { withProgress } from './progress.ts';
import { readSpec, SPEC_HELP } from './spec-flag.ts';

interface Flags extends ReadFlags, EncoderOptions, Record<string, unknown> {
  train: string[];
  out: string;
  spec?: string;
  encoder?: string;
  overwrite?: boolean;
}

/** `own` has the options that only this format takes. Each has the name of its option in the API. */
function formatCommand(
  name: string,
  description: string,
  write: (options: TfRecordOptions) => Promise<object>,
  own: Option[],
): Command {
  const command = new Command(name)
    .description(description)
    .requiredOption('--train <input...>', INPUT_HELP)
    .requiredOption('--out <folder>', 'where to write')
    .option('--spec <spec>', `${SPEC_HELP}; fitted on --train where it must be`)
    .option('--encoder <folder>', 'a saved encoder, in place of --spec')
    .option('--overwrite', 'replace an earlier export');
  for (const option of own) command.addOption(option);
  return addReadFlags(addEncoderFlags(command))
    .exitOverride()
    .action(async (flags: Flags) => {
      const { train, out, overwrite } = flags;
      const options = {
        ...Object.fromEntries(own.map((option) => [option.attributeName(), flags[option.attributeName()]])),
        ...encoderOptions(flags),
        ...readOptions(flags),
        spec: flags.spec === undefined ? undefined : await readSpec(flags.spec),
        encoder: flags.encoder === undefined ? undefined : await loadEncoder(flags.encoder, encoderOptions(flags)),
      };
      const result = await withProgress('Exporting', (onProgress) =>
        write({ ...options, train, out, overwrite, onProgress }),
      );
      console.log(JSON.stringify(result, null, 2));
    });
}

export const exportCommand = new Command('export')
  .description('write training files for TensorFlow or SageMaker')
  .addCommand(
    formatCommand('tfrecord', 'prebatched TFRecord files and their schema', exportTfRecord, [
      new Option('--eval <input...>', 'the evaluation rows'),
      new Option('--prebatch <rows>', 'in each record; default 4096').argParser(wholeNumber),
      new Option('--parts <count>', 'files for each split; default 6').argParser(wholeNumber),
      new Option('--exclude <a,b>', 'columns, features or labels to leave out').argParser(commaList),
      new Option('--remainder <policy>', 'for rows that fill no record; default keep').choices([
        'keep',
        'drop',
        'error',
      ]),
      new Option('--gzip', 'compress each file'),
    ]),
  )
  .addCommand(
    formatCommand('recordio', "RecordIO-protobuf for SageMaker's factorization machines", exportRecordIo, [
      new Option('--validate <input...>', 'the validation rows'),
      new Option('--test <input...>', 'the test rows'),
      new Option('--chunk <rows>', 'in each test file; default 10000').argParser(wholeNumber),
      new Option('--customer <column>', 'with no spec; default customer'),
      new Option('--product <column>', 'with no spec; default product'),
      new Option('--label <column>', 'with no spec; default: the column that is left'),
    ]),
  );
