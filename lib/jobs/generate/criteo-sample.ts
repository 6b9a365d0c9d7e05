import { type Random, scramble, seededRandom } from './random.ts';
import { Zipf } from './zipf.ts';

/** The embedding table sizes of `cat_0` to `cat_25` in the Criteo 1 TB click logs. */
export const TABLE_SIZES = [
  45833188, 36746, 17245, 7413, 20243, 3, 7114, 1441, 62, 29275261, 1572176, 345138, 10, 2209, 11267, 128, 4, 974, 14,
  48937457, 11316796, 40094537, 452104, 12606, 104, 35,
];
/** Roughly the medians of `int_0` to `int_12`: most of Criteo's counters are small, and a few run to thousands. */
const INTEGER_MEDIANS = [2, 4, 5, 4, 1500, 30, 3, 7, 35, 1, 1, 1, 4];
/** Where the tails are cut, so that every integer is exact as a float32. */
const MAX_INTEGER = 2 ** 24;
/** As in the real logs, one column holds a few -1 and -2. */
const NEGATIVE_COLUMN = 1;
const NEGATIVE_SHARE = 0.05;
const EMPTY_SHARE = 0.08;

/** A click is likelier when `int_0` is above its median, and when `cat_1` has an odd rank: a model can learn both. */
const CLICK_INTEGER_COLUMN = 0;
const CLICK_ID_COLUMN = 1;
const CLICK_BASE_CHANCE = 0.14;
const CLICK_CHANCE_STEP = 0.12;

const ID_DIGITS = 8;
/** Ranks stay below 2^26, so a column's number above them keeps every column's ids apart. */
const RANK_BITS = 26;
/** Large enough that the cost of a write call vanishes. */
const PIECE_BYTES = 1 << 20;
/** The label and line end, and for each feature a tab and at most eight digits. */
const MAX_ROW_BYTES = 2 + (INTEGER_MEDIANS.length + TABLE_SIZES.length) * (1 + ID_DIGITS);

const [TAB, NEWLINE, MINUS, ZERO] = new TextEncoder().encode('\t\n-0');
const HEX_DIGITS = new TextEncoder().encode('0123456789abcdef');
const RANKS = TABLE_SIZES.map((size) => new Zipf(size));

/**
 * Rows shaped like the Criteo click logs, as tab-separated text with no header: a label, 13 heavy-tailed integers and
 * 26 hex ids drawn Zipf(1.05) over the real table sizes. Each piece holds whole lines, about 1 MiB of them, and is the
 * caller's to keep. A seed always gives the same bytes, and fewer rows give a prefix of more.
 */
export function* criteoSample(options: { rows: number; seed: number }): Generator<Uint8Array> {
  const random = seededRandom(options.seed);
  for (let row = 0; row < options.rows; ) {
    const piece = new Uint8Array(PIECE_BYTES);
    let end = 0;
    for (; row < options.rows && end + MAX_ROW_BYTES <= PIECE_BYTES; row++) end = writeRow(piece, end, random);
    yield piece.subarray(0, end);
  }
}

/** Each writer puts its text at `start` and returns where it ends. */
function writeRow(text: Uint8Array, start: number, random: Random): number {
  let clickChance = CLICK_BASE_CHANCE;
  let end = start + 1;
  for (let column = 0; column < INTEGER_MEDIANS.length; column++) {
    text[end++] = TAB;
    if (random() < EMPTY_SHARE) continue;
    const value = drawInteger(column, random);
    if (column === CLICK_INTEGER_COLUMN && value > INTEGER_MEDIANS[column]) clickChance += CLICK_CHANCE_STEP;
    end = writeDecimal(text, end, value);
  }
  for (let column = 0; column < RANKS.length; column++) {
    text[end++] = TAB;
    if (random() < EMPTY_SHARE) continue;
    const rank = RANKS[column].draw(random);
    if (column === CLICK_ID_COLUMN) clickChance += (rank & 1) * CLICK_CHANCE_STEP;
    end = writeHex(text, end, scramble((column << RANK_BITS) | rank));
  }
  text[start] = random() < clickChance ? ZERO + 1 : ZERO;
  text[end++] = NEWLINE;
  return end;
}

/** Log-logistic: one value in a thousand is over a thousand times the median. */
function drawInteger(column: number, random: Random): number {
  if (column === NEGATIVE_COLUMN && random() < NEGATIVE_SHARE) return random() < 0.5 ? -1 : -2;
  const share = random();
  return Math.min((INTEGER_MEDIANS[column] * share) / (1 - share), MAX_INTEGER) | 0;
}

function writeDecimal(text: Uint8Array, start: number, value: number): number {
  let first = start;
  if (value < 0) text[first++] = MINUS;
  let rest = Math.abs(value);
  let end = first + 1;
  for (let limit = 10; limit <= rest; limit *= 10) end++;
  for (let at = end - 1; at >= first; at--) {
    text[at] = ZERO + (rest % 10);
    rest = (rest / 10) | 0;
  }
  return end;
}

function writeHex(text: Uint8Array, start: number, value: number): number {
  for (let digit = 0; digit < ID_DIGITS; digit++) text[start + digit] = HEX_DIGITS[(value >>> (28 - 4 * digit)) & 15];
  return start + ID_DIGITS;
}
