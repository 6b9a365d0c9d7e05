// A view of a buffer that was transferred or shrunk looks empty, and an empty bitmap would pass for "no nulls".
import type { Data } from 'apache-arrow';
import { type Place, SerrateError } from '../core/error.ts';
import { TYPE } from './types.ts';

export function detachedError(place: Place = {}): SerrateError {
  const message =
    'an Arrow buffer was transferred or shrunk before Serrate had finished with it. ' +
    'Wait until the call or its loop has ended, or give Serrate a copy.';
  return new SerrateError('BAD_DATA', message, place);
}

function isLost(view: Uint8Array | undefined): boolean {
  if (view?.length !== 0) return false;
  try {
    // This throws for a view that has lost its memory, and not for one that never had any.
    view.at(0);
    return false;
  } catch {
    return true;
  }
}

/** A view that follows its buffer's length only gets shorter. Other buffers are measured where they are read. */
function isCut(bitmap: Uint8Array | undefined, { offset, length }: Data): boolean {
  return (bitmap?.buffer as ArrayBuffer)?.resizable && 8 * (bitmap?.length ?? 0) < offset + length;
}

function isAttached(data: Data): boolean {
  const { values, valueOffsets, nullBitmap, variadicBuffers = [], children, dictionary } = data;
  if (isLost(values) || isLost(valueOffsets) || isLost(nullBitmap) || variadicBuffers.some(isLost)) return false;
  if (isCut(nullBitmap, data) || (data.typeId === TYPE.bool && isCut(values, data))) return false;
  return children.every(isAttached) && (dictionary === undefined || dictionary.data.every(isAttached));
}

/** Throws where an array has lost some of its memory, at any depth. */
export function checkAttached(data: Data, place: Place = {}): void {
  if (!isAttached(data)) throw detachedError(place);
}
