import type { StoredFile } from '../storage/storage.ts';
import type { Part, Purpose } from './part.ts';
import { rereadable, takeBytes } from './rereadable.ts';
import { openText } from './text.ts';

/** Covers the signature of every format. */
const SIGNATURE_BYTES = 16;

/** Finds a file's format and reads its head. */
export async function openFile(file: StoredFile, purpose: Purpose): Promise<Part> {
  const bytes = rereadable(file);
  try {
    const { head } = await takeBytes(bytes.peek(), SIGNATURE_BYTES);
    const part = await openText(file, bytes, head, purpose);
    if (file.sizeBytes !== undefined) await bytes.close();
    return part;
  } catch (error) {
    await bytes.close();
    throw error;
  }
}
