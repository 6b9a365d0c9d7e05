import { extname } from 'node:path';
import { Command, Option } from 'commander';
import {
  type BatchesOptions,
  type Encoder,
  openWriter,
  SerrateError,
  type Source,
  type Spec,
  type Writer,
  type WriterOptions,
} from '../index.ts';
import { Spool } from '../jobs/loader/spool.ts';
import { partName } from '../sinks/destination.ts';
import { FORMATS, formatOfExtension, formatOfPath } from '../sinks/options.ts';
import { isTablePath } from '../storage/maxcompute/path.ts';
import { storageOf } from '../storage/storage.ts';
import { type EncoderFlags, openEncoder } from './encoder-flags.ts';
import { addEncoderFlags, addMemoryFlag, addReadFlags, INPUT_HELP, readOptions } from './flags.ts';
import { addLoaderFlags, type LoaderFlags, loaderOptions } from './loader-flags.ts';
import { inputsOfSpecFlag, refuseInputsAsOutputs } from './output-checks.ts';
import { withProgress } from './progress.ts';
import { readSpec, SPEC_HELP } from './spec-flag.ts';
import { describeFirstBatch, describeRun, describeWritten } from './summary.ts';

interface Flags extends EncoderFlags, LoaderFlags {
  out?: string;
  format?: WriterOptions['format'] | 'none';
  escapeFormulas: boolean;
}

/** Undefined leaves it to the extension. */
function defaultFormat(out: string | undefined): Flags['format'] {
  if (out === undefined) return process.stdout.isTTY ? 'none' : 'jsonl';
  return extname(out) === '' && !isTablePath(out) ? 'jsonl' : undefined;
}

/** The file that gets the batches, or `-`. */
async function outputPath({ out, format = defaultFormat(out), shard }: Flags): Promise<string | undefined> {
  if (format === 'none') return undefined;
  if (out === undefined || out === '-') return '-';
  return shard && !isTablePath(out)
    ? (await storageOf(out)).join(out, partName(shard.index, format ?? formatOfPath(out)))
    : out;
}

async function checkOutputs(paths: string[], flags: Flags, spec: Spec | undefined): Promise<void> {
  const { spec: name, encoder, resume, saveEncoder, index } = flags;
  const inputs = [paths, resume, ...inputsOfSpecFlag(name, spec)];
  await refuseInputsAsOutputs([await outputPath(flags), index], [...inputs, encoder]);
  // An encoder may be saved over itself.
  await refuseInputsAsOutputs([saveEncoder], inputs);
}

/** Undefined where only a summary is wanted. */
async function openOutput(flags: Flags): Promise<Writer | undefined> {
  const { out, format = defaultFormat(out), shard, index, overwrite, escapeFormulas, threads } = flags;
  if (format === 'none' && out !== undefined)
    throw new SerrateError('BAD_OPTION', '--format none writes nothing. Remove --out.');
  if (format === 'none') return undefined;
  if (out !== undefined && out !== '-')
    return openWriter(out, { format, shard, index, overwrite, escapeFormulas, threads });
  if (process.stdout.isTTY && format !== 'jsonl' && format !== 'csv')
    throw new SerrateError('BAD_OPTION', `${format} is not text. Give --out, or send it to a pipe.`);
  return openWriter('-', { format, escapeFormulas, threads });
}

/** Returns the lines of the summary. */
async function run(
  { encoder, inputs }: { encoder: Encoder; inputs: Source },
  flags: Flags,
  options: BatchesOptions,
  writer?: Writer,
): Promise<string[]> {
  const startMs = performance.now();
  return withProgress('Encoding', async (onProgress) => {
    const loader = encoder.batches(inputs, { ...readOptions(flags), ...options, onProgress });
    let firstBatch: string | undefined;
    for await (const batch of loader) {
      if (writer === undefined) firstBatch ??= describeFirstBatch(batch);
      else await writer.write(batch);
      batch.release();
    }
    const written = await writer?.close();
    const isPending = isTablePath(flags.out) && written?.files.length === 0;
    return [
      firstBatch ?? [],
      describeRun(loader, encoder, startMs),
      written ? describeWritten(written) : [],
      isPending ? `Sent the rows to ${flags.out}. They appear when the last shard ends.` : [],
    ].flat();
  });
}

async function encode(paths: string[], flags: Flags): Promise<void> {
  const isForInference =
    (flags.format ?? (flags.out && !isTablePath(flags.out) && formatOfExtension(flags.out))) === 'recordio';
  const options = await loaderOptions({ ...flags, mode: flags.mode ?? (isForInference ? 'predict' : undefined) });
  const spec = flags.spec === undefined ? undefined : await readSpec(flags.spec);
  await checkOutputs(paths, flags, spec);
  const writer = await openOutput(flags);
  const spool = new Spool();
  try {
    const summary = await run(await openEncoder(paths, spec, flags, spool), flags, options, writer);
    (writer === undefined ? console.log : console.error)(summary.join('\n'));
  } finally {
    await writer?.abort();
    await spool.close();
  }
}

const FORMAT_HELP = "default: by --out's extension; none on a terminal; otherwise jsonl";

const command = new Command('encode')
  .description('turn files into batches')
  .argument('<input...>', INPUT_HELP)
  .option('--encoder <folder>', 'a saved encoder')
  .option('--spec <spec>', `${SPEC_HELP}; fitted on the input where it must be`)
  .option('--save-encoder <folder>', 'keep the encoder')
  .option('--out <path>', 'a file or an odps:// table; default: standard output')
  .addOption(new Option('--format <format>', FORMAT_HELP).choices([...FORMATS, 'none']))
  .option('--overwrite', 'replace existing output')
  .option('--no-escape-formulas', 'in CSV, leave text that a spreadsheet would run as it is');

export const encodeCommand = addReadFlags(addEncoderFlags(addLoaderFlags(addMemoryFlag(command)))).action(encode);
