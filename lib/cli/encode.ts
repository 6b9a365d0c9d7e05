import { Command, Option } from 'commander';
import { toJsonLine } from '../formats/jsonl.ts';
import { type BatchesOptions, SerrateError } from '../index.ts';
import { type EncoderFlags, openEncoder } from './encoder-flags.ts';
import { addEncoderFlags, addReadFlags, commaList, readOptions, wholeNumber } from './flags.ts';
import { withOutput } from './output.ts';
import { withProgress } from './progress.ts';
import { SPEC_HELP } from './spec-flag.ts';
import { describeBatch, describeRun } from './summary.ts';

interface Flags extends EncoderFlags, Pick<BatchesOptions, 'batchSize' | 'mode' | 'features' | 'prefetch'> {
  out?: string;
  format?: 'jsonl' | 'none';
}

async function encode(paths: string[], flags: Flags): Promise<void> {
  const { out, batchSize, mode, features, prefetch } = flags;
  const format = flags.format ?? (out === undefined && process.stdout.isTTY ? 'none' : 'jsonl');
  if (format === 'none' && out !== undefined)
    throw new SerrateError('BAD_OPTION', '--format none writes nothing. Remove --out.');

  const summary = await withOutput(out, flags.overwrite ?? false, async (write) => {
    const { encoder, inputs } = await openEncoder(paths, flags);
    const startMs = performance.now();
    return withProgress('Encoding', async (onProgress) => {
      const loader = encoder.batches(inputs, {
        ...readOptions(flags),
        batchSize,
        mode,
        features,
        prefetch,
        onProgress,
      });
      let firstBatch: string | undefined;
      for await (const batch of loader) {
        if (format === 'jsonl') await write(toJsonLine(batch));
        else firstBatch ??= describeBatch(batch);
        batch.release();
      }
      return [firstBatch ?? [], describeRun(loader, encoder, startMs)].flat().join('\n');
    });
  });
  (format === 'none' ? console.log : console.error)(summary);
}

export const encodeCommand = addReadFlags(
  addEncoderFlags(
    new Command('encode')
      .description('turn files into batches')
      .argument('<input...>', 'files, folders or globs; - for standard input')
      .option('--encoder <folder>', 'a saved encoder')
      .option('--spec <spec>', `${SPEC_HELP}; fitted on the input where it must be`)
      .option('--save-encoder <folder>', 'keep the encoder')
      .option('--out <path>', 'default: standard output')
      .addOption(
        new Option('--format <format>', 'default: none on a terminal, otherwise jsonl').choices(['jsonl', 'none']),
      )
      .option('--overwrite', 'replace existing output')
      .option('--batch-size <rows>', 'default 8192', wholeNumber)
      .addOption(new Option('--mode <mode>', 'predict needs no labels').choices(['eval', 'predict']))
      .option('--features <a,b>', 'encode only these', commaList)
      .option('--prefetch <batches>', 'how many to make ahead', wholeNumber),
  ),
).action(encode);
