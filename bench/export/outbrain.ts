// Rows with the columns that the `outbrain` preset reads.
import { presets, type WriterOptions } from 'serrate';
import { numbersData } from '../../lib/arrow/lists.ts';
import type { Input } from '../data/input.ts';
import { seededRandom } from '../data/random.ts';
import { type Columns, int64Data, tableFile } from '../data/tables.ts';
import { Zipf } from '../data/zipf.ts';
import type { Settings } from '../settings.ts';

/** A column of the input, and the feature that it becomes. */
export interface Field {
  column: string;
  name: string;
  type: 'int64' | 'float32';
}

/** About as many as Outbrain has ads, so that an id takes one to three bytes in a record. */
const IDS = 500_000;

export function outbrainFields(): Field[] {
  const { features, labels = [] } = presets.outbrain();
  return [...features, ...labels].map((entry) => {
    const { name, column = name, kind } = { kind: 'label', ...(typeof entry === 'string' ? { name: entry } : entry) };
    return { column, name, type: kind === 'sparse' ? 'int64' : 'float32' };
  });
}

export function outbrainInput(rows: number, settings: Settings, format?: WriterOptions['format']): Promise<Input> {
  const random = seededRandom(settings.seed);
  const ids = new Zipf(IDS);
  const fields = outbrainFields();
  const columns: Columns = (part) =>
    Object.fromEntries(
      fields.map(({ column, type }) => [
        column,
        type === 'int64'
          ? int64Data(part.map(() => ids.draw(random)))
          : numbersData(new Float32Array(part.length).map(random)),
      ]),
    );
  return tableFile('outbrain', rows, columns, settings, format);
}
