import { type ErrorCode, type Place, SerrateError } from '../core/error.ts';

interface NativeError extends Error {
  nativeCode: ErrorCode;
  split?: number;
  line?: number;
  row?: number;
  input?: number;
  cell?: number;
}

/** What the indices in a native error refer to. */
export interface Names {
  file?: string;
  inputs?: readonly string[];
  cells?: readonly string[];
  /** For a table's rows: where each was read. */
  placeOf?(row: number): Place;
}

export function isNativeError(error: unknown): error is NativeError {
  return typeof error === 'object' && error !== null && 'nativeCode' in error;
}

/** Turns an error of the addon's into a SerrateError that names its place. Any other is returned as it is. */
export function fromNative(error: unknown, { file, inputs, cells, placeOf }: Names = {}): unknown {
  if (!isNativeError(error)) return error;
  const column = error.cell !== undefined ? cells?.[error.cell] : inputs?.[error.input ?? -1];
  const { row, line } = error;
  const origin = row === undefined ? undefined : placeOf?.(row);
  return new SerrateError(error.nativeCode, error.message, {
    file: origin?.file ?? file,
    line: origin?.line ?? line,
    row: origin?.row ?? row,
    column,
  });
}

/** For a promise's `catch`. */
export function rethrowing(names?: Names): (error: unknown) => never {
  return (error) => {
    throw fromNative(error, names);
  };
}

export function callNative<T>(call: () => T, names?: Names): T {
  try {
    return call();
  } catch (error) {
    throw fromNative(error, names);
  }
}
