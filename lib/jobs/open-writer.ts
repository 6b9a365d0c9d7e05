import { availableParallelism } from 'node:os';
import { SerrateError } from '../core/error.ts';
import { readOptions } from '../core/validation.ts';
import { openDestination } from '../sinks/destination.ts';
import { formatOfPath, type WriterOptions, writerSchema } from '../sinks/options.ts';
import { FileWriter, type Writer } from '../sinks/writer.ts';
import { isTablePath } from '../storage/maxcompute/path.ts';

async function open(path: string, options: WriterOptions | undefined): Promise<Writer> {
  const settings = readOptions(writerSchema, options);
  if (typeof path !== 'string' || path === '')
    throw new SerrateError('BAD_OPTION', 'a path must be text, and not empty.');
  if (isTablePath(path)) return (await import('../sinks/maxcompute/output.ts')).openTableWriter(path, settings);
  const { format = formatOfPath(path), escapeFormulas, threads = availableParallelism() } = settings;
  const destination = await openDestination(path, format, settings);
  const arrowForm = path === '-' || /\.arrows$/i.test(destination.path) ? 'stream' : 'file';
  return new FileWriter(destination, path === '-' ? [] : [destination.path], {
    format,
    arrowForm,
    escapeFormulas,
    threads,
  });
}

/**
 * Writes batches or tables to a file or a MaxCompute table, or for `-` to standard output. Await the result to learn
 * at once whether the path can be written, or use it directly, and its first call will say so.
 */
export function openWriter(path: string, options?: WriterOptions): Promise<Writer> & Writer {
  const opening = open(path, options);
  // A failure is reported by whichever use comes first, however late.
  const opened = opening.catch(() => undefined);
  const methods: Writer = {
    write: (data, extraColumns) => opening.then((writer) => writer.write(data, extraColumns)),
    close: () => opening.then((writer) => writer.close()),
    abort: () => opened.then((writer) => writer?.abort()),
  };
  return Object.assign(opening, methods);
}
