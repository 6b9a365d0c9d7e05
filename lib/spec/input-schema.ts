import { z } from 'zod';
import { name } from '../ops/common.ts';

export const inputSchema = z.strictObject({
  format: z.enum(['text', 'jsonl', 'parquet', 'arrow']).optional().describe('Overrides detection by content.'),
  delimiter: z
    .string()
    .regex(/^[^"\r\n]+$/, 'must be some text without quotes or line ends')
    .optional()
    .describe('Between cells. Detected if absent.'),
  quote: z.enum(['"', 'none']).optional().describe('With "none", a quote is an ordinary character.'),
  escape: z.enum(['double', 'backslash']).optional().describe('How a quote is written inside a quoted cell.'),
  columns: z.array(z.string()).min(1).optional().describe('Names for a file with no header.'),
  encoding: name.optional().describe('A TextDecoder label, such as "latin1".'),
  decimal: z.enum(['.', ',']).optional().describe('The mark before a fraction.'),
  missing: z.array(z.string()).optional().describe('More spellings of a missing cell.'),
  shortRows: z.enum(['error', 'fill']).optional().describe('What a row with too few cells is.'),
  absentColumns: z.enum(['error', 'missing']).optional().describe('What a column is in a file that lacks it.'),
});

export type InputOptions = z.input<typeof inputSchema>;
