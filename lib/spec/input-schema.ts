import { z } from 'zod';

export const name = z.string().min(1);
export const positive = z.int().min(1);

export const keyType = z
  .enum(['auto', 'text', 'integer'])
  .default('auto')
  .describe('7.0 is the key 7, except with "text". With "integer", so is 007.');

export const inputSchema = z.strictObject({
  format: z.enum(['text', 'parquet', 'arrow']).optional().describe('Overrides detection by content.'),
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
});

export type InputOptions = z.input<typeof inputSchema>;
