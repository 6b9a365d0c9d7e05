import { addon } from '../../addon/addon.ts';
import { rethrowing } from '../../addon/errors.ts';
import type { ParquetFooter } from '../../addon/parquet.ts';
import { asDamage } from '../../arrow/damage.ts';
import { SerrateError } from '../../core/error.ts';
import { readRange } from '../../storage/ranges.ts';
import type { StoredFile } from '../../storage/storage.ts';

const MAGIC = 'PAR1';
const ENCRYPTED_MAGIC = 'PARE';
/** The footer's length and the magic. */
const TRAILER_BYTES = 8;
/** Holds most footers, so that one request does. */
const TAIL_BYTES = 64 << 10;
const MOST_FOOTER_BYTES = 512 << 20;

export async function readFooter(stored: StoredFile, sizeBytes: number): Promise<ParquetFooter> {
  const place = { file: stored.path };
  const tailBegin = Math.max(0, sizeBytes - TAIL_BYTES);
  const tail = Buffer.from((await readRange(stored, { begin: tailBegin, end: sizeBytes })).buffer);
  const magic = tail.subarray(-MAGIC.length).toString('latin1');
  if (magic === ENCRYPTED_MAGIC)
    throw new SerrateError('BAD_DATA', 'encrypted Parquet is not supported. Write the file without encryption.', place);
  if (magic !== MAGIC || sizeBytes < MAGIC.length + TRAILER_BYTES)
    throw asDamage('it does not end with a footer', 'Parquet', place);
  const end = sizeBytes - TRAILER_BYTES;
  const footerBytes = tail.readUInt32LE(end - tailBegin);
  const begin = end - footerBytes;
  if (begin < MAGIC.length) throw asDamage(`its footer claims ${footerBytes} bytes`, 'Parquet', place);
  if (footerBytes > MOST_FOOTER_BYTES)
    throw new SerrateError('LIMIT', 'its Parquet footer is over 512 MiB. Write it with larger row groups.', place);
  const bytes =
    begin < tailBegin ? await readRange(stored, { begin, end }) : tail.subarray(begin - tailBegin, end - tailBegin);
  return addon().readParquetFooter(bytes, begin).catch(rethrowing(place));
}
