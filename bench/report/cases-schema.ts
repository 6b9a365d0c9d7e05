import { z } from 'zod';

/** The part of a stored report's `cases` that is read back. */
export const casesSchema = z.array(
  z.object({
    name: z.string(),
    results: z.array(
      z.object({
        entrant: z.string(),
        peer: z.boolean(),
        versions: z.record(z.string(), z.string()).optional(),
        rowsPerSecond: z.object({ median: z.number().positive() }),
      }),
    ),
  }),
);
