// Thrift's compact protocol, a level at a time: a value stays as its bytes until it is asked for.

export const THRIFT = { true: 1, false: 2, byte: 3, i16: 4, i32: 5, i64: 6, double: 7, binary: 8, list: 9, struct: 12 };

export interface Value {
  type: number;
  bytes: Uint8Array;
}

/** By field id. */
export type Struct = Map<number, Value>;

/** A list's header holds its length, unless that is this or more. */
const LONG_LIST = 15;
/** Parquet's own structures are under ten deep. */
const MOST_DEPTH = 32;
const MOST_VARINT_BYTES = 10;

class Scanner {
  readonly #bytes: Uint8Array;
  #at = 0;

  constructor(value: Value | undefined, types: readonly number[]) {
    if (value === undefined || !types.includes(value.type)) throw new Error('its footer lacks a field');
    this.#bytes = value.bytes;
  }

  integer(): number {
    const zigzag = this.#varint();
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  text(): string {
    const length = this.#varint();
    return new TextDecoder().decode(this.#bytes.subarray(this.#at, this.#at + length));
  }

  /** Passes over the fields where `fields` is undefined. */
  struct(fields: Struct | undefined, depth = 0): void {
    for (let id = 0, header = this.#byte(); header !== 0; header = this.#byte()) {
      id = header >> 4 === 0 ? this.integer() : id + (header >> 4);
      const type = header & 15;
      const begin = this.#at;
      // A boolean field is all in its header.
      if (type !== THRIFT.true && type !== THRIFT.false) this.#skip(type, depth);
      fields?.set(id, { type, bytes: this.#bytes.subarray(begin, this.#at) });
    }
  }

  /** Passes over the items where `items` is undefined. */
  list(items: Value[] | undefined, depth = 0): void {
    const header = this.#byte();
    const type = header & 15;
    for (let left = header >> 4 === LONG_LIST ? this.#varint() : header >> 4; left > 0; left--) {
      const begin = this.#at;
      this.#skip(type, depth);
      items?.push({ type, bytes: this.#bytes.subarray(begin, this.#at) });
    }
  }

  #skip(type: number, depth: number): void {
    if (depth > MOST_DEPTH) throw new Error('its footer is nested too deeply');
    if (type === THRIFT.struct) this.struct(undefined, depth + 1);
    else if (type === THRIFT.list) this.list(undefined, depth + 1);
    else if (type === THRIFT.binary) this.#advance(this.#varint());
    else if (type === THRIFT.double) this.#advance(Float64Array.BYTES_PER_ELEMENT);
    else if (type >= THRIFT.i16 && type <= THRIFT.i64) this.#varint();
    else if (type >= THRIFT.true && type <= THRIFT.byte) this.#advance(1);
    else throw new Error('its footer holds a value of no known type');
  }

  #advance(count: number): void {
    this.#at += count;
    if (this.#at > this.#bytes.length) throw new Error('its footer ends early');
  }

  #byte(): number {
    this.#advance(1);
    return this.#bytes[this.#at - 1];
  }

  #varint(): number {
    for (let value = 0, scale = 1, count = 0; count < MOST_VARINT_BYTES; count++, scale *= 128) {
      const byte = this.#byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new Error('its footer holds an endless number');
  }
}

// Each reader throws where the value is absent, malformed or of another type.

export function readInteger(value: Value | undefined): number {
  return new Scanner(value, [THRIFT.i16, THRIFT.i32, THRIFT.i64]).integer();
}

export function readText(value: Value | undefined): string {
  return new Scanner(value, [THRIFT.binary]).text();
}

export function readStruct(value: Value | undefined): Struct {
  const fields: Struct = new Map();
  new Scanner(value, [THRIFT.struct]).struct(fields);
  return fields;
}

export function readList(value: Value | undefined): Value[] {
  const items: Value[] = [];
  new Scanner(value, [THRIFT.list]).list(items);
  return items;
}

function varint(value: number): Uint8Array {
  const bytes: number[] = [];
  let left = value;
  for (; left >= 128; left = Math.floor(left / 128)) bytes.push((left % 128) + 128);
  return Uint8Array.of(...bytes, left);
}

/** `value` must not be negative. */
export function integerOf(value: number, type = THRIFT.i64): Value {
  return { type, bytes: varint(2 * value) };
}

export function textOf(text: string): Value {
  return { type: THRIFT.binary, bytes: Buffer.concat([varint(Buffer.byteLength(text)), Buffer.from(text)]) };
}

export function structOf(fields: Iterable<readonly [id: number, value: Value]>): Value {
  const encoded = [...fields].flatMap(([id, { type, bytes }]) => [Uint8Array.of(type), varint(2 * id), bytes]);
  return { type: THRIFT.struct, bytes: Buffer.concat([...encoded, Uint8Array.of(0)]) };
}

export function listOf(structs: readonly Value[]): Value {
  const header = [Uint8Array.of((LONG_LIST << 4) | THRIFT.struct), varint(structs.length)];
  return { type: THRIFT.list, bytes: Buffer.concat([...header, ...structs.map(({ bytes }) => bytes)]) };
}
