import type { Data, DataType, RecordBatch, Schema } from 'apache-arrow';
import { addon } from '../addon/addon.ts';
import type { NativeArray, PackedColumn } from '../addon/arrow.ts';
import { callNative, rethrowing } from '../addon/errors.ts';
import { namesOf } from '../arrow/data.ts';
import { dataOf, decodedType } from '../arrow/decode.ts';
import { describeType } from '../arrow/describe.ts';
import { TYPE } from '../arrow/types.ts';
import { markedTypeOf } from '../arrow/uuid.ts';
import { SerrateError } from '../core/error.ts';
import { type KeptColumn, placesToKeep } from './kept.ts';
import type { KeptBytes } from './layout.ts';

function hasUnion({ typeId, children }: DataType): boolean {
  return typeId === TYPE.union || (children ?? []).some(({ type }) => hasUnion(type));
}

/** A decimal's name leaves its width out. */
const identityOf = (type: DataType): string => type + JSON.stringify(describeType(type));

/**
 * The kept Arrow columns of a pass. The addon packs each cell into bytes as it reads, and a batch's bytes are unpacked
 * by these types, which are those of the first record batch.
 */
export class KeptSchema {
  readonly names: readonly string[];
  readonly #places = new WeakMap<Schema, number[]>();
  #types: DataType[] = [];

  constructor(names: readonly string[]) {
    this.names = names;
  }

  /** Empty until the first have been seen. */
  get types(): readonly DataType[] {
    return this.#types;
  }

  /** Throws where a type cannot be kept, or differs from the first. */
  addTypes(given: readonly DataType[], file?: string): void {
    const types = given.map(decodedType);
    if (this.#types.length === 0) this.#types = types;
    for (const [at, type] of types.entries()) {
      const [first, place] = [this.#types[at], { file, column: this.names[at] }];
      if (hasUnion(type))
        throw new SerrateError('BAD_DATA', `the type ${type} cannot be kept. Leave it out of keep.`, place);
      if (identityOf(type) === identityOf(first)) continue;
      const message = `it is ${type} here and ${first} elsewhere. A kept column needs one type.`;
      throw new SerrateError('BAD_DATA', message, place);
    }
  }

  columnsIn({ schema, data }: RecordBatch, file?: string): Data[] {
    let places = this.#places.get(schema);
    if (places === undefined) {
      places = placesToKeep(this.names, namesOf(schema), file);
      this.addTypes(
        places.map((place) => markedTypeOf(schema.fields[place])),
        file,
      );
      this.#places.set(schema, places);
    }
    return places.map((place) => data.children[place]);
  }

  /** On the addon's threads. The bytes must last until it settles. */
  async unpack(kept: KeptBytes[], threads: number): Promise<KeptColumn[]> {
    const arrays = addon().unpackRows(this.#packed(kept), threads);
    return this.#columnsOf(await arrays.catch(rethrowing({ inputs: this.names })));
  }

  unpackNow(kept: KeptBytes[]): KeptColumn[] {
    return this.#columnsOf(callNative(() => addon().unpackRowsNow(this.#packed(kept)), { inputs: this.names }));
  }

  #packed(kept: KeptBytes[]): PackedColumn[] {
    return this.#types.map((type, at) => ({
      type: describeType(type),
      bytes: kept[at].bytes,
      rows: kept[at].sizes.length,
    }));
  }

  #columnsOf(arrays: NativeArray[]): KeptColumn[] {
    return arrays.map((array, at) => [this.names[at], [dataOf(this.#types[at], array)]]);
  }
}
