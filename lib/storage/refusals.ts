// The errors for an output that cannot be written, which every store shares.
import { SerrateError } from '../core/error.ts';

export function existsAlready(file: string): SerrateError {
  return new SerrateError('IO', 'it exists already. Set overwrite (--overwrite) to replace it.', { file });
}

export function notAFile(file: string): SerrateError {
  return new SerrateError('IO', 'it is a folder. Name a file to write.', { file });
}

export function notAFolder(file: string): SerrateError {
  return new SerrateError('IO', 'it is a file. Name a folder to write.', { file });
}

export function holdsUnknownFile(folder: string, name: string): SerrateError {
  const message = `it holds ${name}, which Serrate did not write as this kind of output, so it is not replaced. Choose another folder.`;
  return new SerrateError('IO', message, { file: folder });
}

export function concurrentWrite(file: string, cause?: unknown): SerrateError {
  const message = 'something else wrote or removed it at the same time. Let one writer finish before the next starts.';
  return new SerrateError('IO', message, { file }, { cause });
}
