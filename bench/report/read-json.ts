import { readFile } from 'node:fs/promises';
import type { z } from 'zod';

/** Throws what `refusal` makes of the reason, where the file is unreadable or is not `what` the schema describes. */
export async function readJson<T>(
  path: string,
  schema: z.ZodType<T>,
  what: string,
  refusal: (reason: string) => Error,
): Promise<T> {
  const json = await readFile(path, 'utf8')
    .then(JSON.parse)
    .catch((error) => Promise.reject(refusal(`cannot be read (${error.message})`)));
  const { success, data } = schema.safeParse(json);
  if (!success) throw refusal(`is not ${what}`);
  return data;
}
