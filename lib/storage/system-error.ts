import { getSystemErrorMap } from 'node:util';
import { SerrateError } from '../core/error.ts';

const CURES: Record<string, string> = {
  ENOENT: 'Check the path.',
  EACCES: 'Check its permissions.',
  EPERM: 'Check its permissions.',
  ENOSPC: 'Free some disk space, or write elsewhere.',
  EDQUOT: 'Free some disk space, or write elsewhere.',
  EFBIG: 'Raise the limit on file size, or write elsewhere.',
  EMFILE: 'Raise the limit on open files.',
};

/** For a promise's `catch`: throws a failed system call as a SerrateError, with its cure. */
export function failing(action: string, file: string): (cause: unknown) => never {
  return (cause) => {
    if (cause instanceof SerrateError) throw cause;
    const { errno = 0, code = '', message } = cause as NodeJS.ErrnoException;
    const reason = getSystemErrorMap().get(errno)?.[1] ?? message;
    throw new SerrateError(
      'IO',
      `cannot ${action}: ${reason}. ${CURES[code] ?? 'Check the path.'}`,
      { file },
      { cause },
    );
  };
}
