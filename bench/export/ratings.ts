// Ratings of one to ten half stars, among about as many customers and products as MovieLens 25M has.
import type { WriterOptions } from 'serrate';
import { numbersData } from '../../lib/arrow/lists.ts';
import type { Input } from '../data/input.ts';
import { seededRandom } from '../data/random.ts';
import { type Columns, int64Data, tableFile } from '../data/tables.ts';
import { Zipf } from '../data/zipf.ts';
import type { Settings } from '../settings.ts';

const CUSTOMERS = 160_000;
const PRODUCTS = 60_000;
const HALF_STARS = 10;

export function ratingsInput(rows: number, settings: Settings, format?: WriterOptions['format']): Promise<Input> {
  const random = seededRandom(settings.seed);
  const products = new Zipf(PRODUCTS);
  const columns: Columns = (part) => ({
    customer: int64Data(part.map(() => Math.floor(random() * CUSTOMERS))),
    product: int64Data(part.map(() => products.draw(random) - 1)),
    rating: numbersData(new Float32Array(part.length).map(() => (1 + Math.floor(random() * HALF_STARS)) / 2)),
  });
  return tableFile('ratings', rows, columns, settings, format);
}
