import { type Data, type Field, Schema } from 'apache-arrow';
import { plainColumn } from '../../sinks/plain-column.ts';
import { NativeRowWriter } from '../../sinks/rows/row-writer.ts';
import { writePieces } from '../../storage/pieces.ts';
import type { Staged, StagedFile } from '../../storage/storage.ts';

/** A Parquet file whose row groups end where the caller says. One call at a time. */
export class ParquetFile implements Staged {
  readonly #file: StagedFile;
  readonly #fields: readonly Field[];
  readonly #writer: NativeRowWriter;

  constructor(file: StagedFile, fields: readonly Field[], threads: number) {
    this.#file = file;
    this.#fields = fields;
    const schema = new Schema(
      fields.map((field) => field.clone({ type: plainColumn(field.name, field.type, []).type })),
    );
    const settings = { format: 'parquet', escapeFormulas: false, threads } as const;
    this.#writer = new NativeRowWriter(schema, (pieces) => writePieces(file, pieces), settings);
  }

  async write(columns: readonly Data[], { endsGroup }: { endsGroup: boolean }): Promise<void> {
    await this.#writer.write(this.#fields.map(({ name, type }, at) => plainColumn(name, type, [columns[at]])));
    if (endsGroup) await this.#writer.endGroup();
  }

  async commit(): Promise<void> {
    await this.#writer.finish();
    await this.#file.commit();
  }

  async abort(): Promise<void> {
    await this.#writer.discard();
    await this.#file.abort();
  }
}
