import {
  type Data,
  type Date_,
  DateUnit,
  type Decimal,
  type Float,
  Precision,
  type Timestamp,
  Type,
  util,
} from 'apache-arrow';

/** Gives the text of a cell that is not null. */
export type CellText = (row: number) => string;

/** A float32 needs at most nine digits, and shorter spellings than six are found by dropping zeros. */
const FLOAT32_DIGITS = { fewest: 6, most: 9 };
const DAY_MS = 86_400_000;
/** The decimal places of a second, for each of Arrow's time units. */
const FRACTION_DIGITS = [0, 3, 6, 9];

export function doubleText(value: number): string {
  return Object.is(value, -0) ? '-0' : String(value);
}

/** Few digits that give this float32 back, whether a reader parses them as one or by way of a double. */
export function float32Text(value: number): string {
  if (Number.isSafeInteger(value) || !Number.isFinite(value)) return doubleText(value);
  for (let digits = FLOAT32_DIGITS.fewest; digits < FLOAT32_DIGITS.most; digits++) {
    const short = Number(value.toPrecision(digits));
    const margin = short * Number.EPSILON;
    if (Math.fround(short - margin) === value && Math.fround(short + margin) === value) return String(short);
  }
  return value.toPrecision(FLOAT32_DIGITS.most);
}

function floatsText({ values, type }: Data<Float>, floatText: (float32: number) => string): CellText {
  if (type.precision === Precision.HALF) return (row) => floatText(util.uint16ToFloat64(values[row]));
  return type.precision === Precision.SINGLE ? (row) => floatText(values[row]) : (row) => doubleText(values[row]);
}

function dateText({ values, type }: Data<Date_>): CellText {
  const unitMs = type.unit === DateUnit.DAY ? DAY_MS : 1;
  return (row) => new Date(Number(values[row]) * unitMs).toISOString().split('T')[0];
}

function bytesText({ values, valueOffsets, stride }: Data, encoding: 'utf8' | 'hex'): CellText {
  const bytes = Buffer.from(values.buffer, values.byteOffset, values.byteLength);
  const start = (row: number): number => (valueOffsets ? Number(valueOffsets[row]) : row * stride);
  return (row) => bytes.toString(encoding, start(row), start(row + 1));
}

function decimalText({ values, stride, type }: Data<Decimal>): CellText {
  return (row) => {
    const words: Uint32Array = values.subarray(row * stride, (row + 1) * stride);
    const bits = words.reduceRight((sum, word) => (sum << 32n) | BigInt(word), 0n);
    const whole = BigInt.asIntN(stride * 32, bits);
    if (type.scale <= 0) return String(whole * 10n ** BigInt(-type.scale));
    const digits = String(whole < 0n ? -whole : whole).padStart(type.scale + 1, '0');
    return `${whole < 0n ? '-' : ''}${digits.slice(0, -type.scale)}.${digits.slice(-type.scale)}`;
  };
}

function timestampText({ values, type }: Data<Timestamp>): CellText {
  const digits = FRACTION_DIGITS[type.unit];
  const perSecond = 10n ** BigInt(digits);
  return (row) => {
    const count: bigint = values[row];
    const fraction = ((count % perSecond) + perSecond) % perSecond;
    const second = new Date(Number((count - fraction) / perSecond) * 1000).toISOString().replace('.000Z', '');
    return `${second}${digits > 0 ? `.${String(fraction).padStart(digits, '0')}` : ''}${type.timezone ? 'Z' : ''}`;
  };
}

/** For a column that is not nested. Times and durations are counts of their unit, and bytes are hexadecimal. */
export function cellText(data: Data, floatText: (float32: number) => string): CellText {
  const { values, type, offset } = data;
  switch (type.typeId) {
    case Type.Bool:
      return (row) => String(util.getBool(null, row, values[(offset + row) >> 3], (offset + row) & 7));
    case Type.Float:
      return floatsText(data as Data<Float>, floatText);
    case Type.Utf8:
    case Type.LargeUtf8:
      return bytesText(data, 'utf8');
    case Type.Binary:
    case Type.LargeBinary:
    case Type.FixedSizeBinary:
      return bytesText(data, 'hex');
    case Type.Decimal:
      return decimalText(data as Data<Decimal>);
    case Type.Date:
      return dateText(data as Data<Date_>);
    case Type.Timestamp:
      return timestampText(data as Data<Timestamp>);
    default:
      return (row) => String(values[row]);
  }
}
