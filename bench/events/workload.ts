// Raw events, with a table of their users and one of their items. `peers/events_recipe.py` has the same recipe.
import type { Spec } from 'serrate';
import { numbersData } from '../../lib/arrow/lists.ts';
import { fittedEncoder } from '../data/fitted-encoder.ts';
import type { FittedInputs } from '../data/input.ts';
import { seededRandom } from '../data/random.ts';
import { type Columns, int64Data, keyOf, tableFile } from '../data/tables.ts';
import { Zipf } from '../data/zipf.ts';
import { type Settings, scaled } from '../settings.ts';

export interface EventsWorkload extends FittedInputs {
  /** The events that the encoder was fitted on. */
  training: string;
  users: string;
  items: string;
}

const [USERS, ITEMS] = [1_000_000, 10_000_000];
const WARM_UP_ROWS = 65_536;
/** The start of 2024. Its events cross both changes of the clocks. */
const FIRST_TIME = 1_704_067_200;
const YEAR_SECONDS = 366 * 86_400;
/** A prime above any count of rows: its multiples visit each rank once, so no table is sorted by popularity. */
const RANK_STRIDE = 179_424_673;
const [COUNTRIES, CATEGORIES, POSITIONS] = [200, 10_007, 10];

/** Four rows in five pass. */
export const WHERE = 'position < 8';

function specOf(users: string, items: string): Spec {
  const identity = (name: string, size: number) =>
    ({ name, kind: 'sparse', ids: { method: 'identity', size } }) as const;
  return {
    joins: [
      { source: users, on: 'user' },
      { source: items, on: 'item' },
    ],
    derive: {
      hour: "hour(time, 'Europe/Berlin')",
      item_days: '(time - released) / 86400',
      user_years: 'year(time) - born',
      cost: 'log(price + 1)',
      engaged: 'click && dwell >= 10',
    },
    labels: ['engaged'],
    features: [
      identity('hour', 24),
      identity('country', COUNTRIES),
      identity('category', CATEGORIES),
      ...['dwell', 'item_days', 'user_years', 'cost'].map((name) => ({ name, kind: 'dense' }) as const),
      { name: 'user_rate', kind: 'dense', column: 'user', statistic: { method: 'target', label: 'engaged' } },
    ],
  };
}

const keysOf = (rows: number[], count: number): number[] => rows.map((row) => keyOf(1 + ((row * RANK_STRIDE) % count)));

function users(count: number): Columns {
  return (rows) => {
    const keys = keysOf(rows, count);
    const [country, born] = [keys.map((key) => key % COUNTRIES), keys.map((key) => 1940 + (key % 67))].map(int64Data);
    return { user: int64Data(keys), country, born };
  };
}

function items(count: number): Columns {
  return (rows) => {
    const keys = keysOf(rows, count);
    return {
      item: int64Data(keys),
      category: int64Data(keys.map((key) => key % CATEGORIES)),
      price: numbersData(Float32Array.from(keys, (key) => (key % 100_003) / 100)),
      released: int64Data(keys.map((key) => FIRST_TIME - (key % (10 * YEAR_SECONDS)))),
    };
  };
}

function events(userCount: number, itemCount: number, seed: number): Columns {
  const random = seededRandom(seed);
  const [userRanks, itemRanks] = [new Zipf(userCount), new Zipf(itemCount)];
  return (rows) => {
    const below = (limit: number, first = 0) => int64Data(rows.map(() => first + Math.floor(random() * limit)));
    return {
      user: int64Data(rows.map(() => keyOf(userRanks.draw(random)))),
      item: int64Data(rows.map(() => keyOf(itemRanks.draw(random)))),
      time: below(YEAR_SECONDS, FIRST_TIME),
      position: below(POSITIONS),
      click: below(2),
      dwell: below(60),
    };
  };
}

export async function eventsWorkload(settings: Settings): Promise<EventsWorkload> {
  const [userCount, itemCount] = [USERS, ITEMS].map((count) => Math.max(scaled(count, settings), 1));
  const fileOf = (name: string, rows: number, columns: Columns) => tableFile(name, rows, columns, settings, 'parquet');
  const eventFile = (name: string, rows: number, seed: number) =>
    fileOf(name, rows, events(userCount, itemCount, seed));
  const tables = {
    users: (await fileOf('events-users', userCount, users(userCount))).path,
    items: (await fileOf('events-items', itemCount, items(itemCount))).path,
  };
  const input = await eventFile('events', settings.rows, settings.seed);
  const training = (await eventFile('training-events', settings.rows, settings.seed + 1)).path;
  return {
    ...tables,
    input,
    training,
    warmUp: await eventFile('events', Math.min(input.rows, WARM_UP_ROWS), settings.seed),
    encoder: await fittedEncoder('events', specOf(tables.users, tables.items), training, settings),
  };
}
