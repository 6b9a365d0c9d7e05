import { type Data, type RecordBatch, type Schema, Type } from 'apache-arrow';
import type { RowWriter, Store } from '../format-writer.ts';
import { cellJson, isNested, isNull } from './cell-json.ts';
import { type CellText, cellText, float32Text } from './cell-text.ts';

/** The starts that OWASP lists, with the full-width signs, and after spaces, which some importers trim. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;
/** A spreadsheet reads these as numbers, and runs nothing. */
const SIGNED_NUMBER = /^[+-](?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
/** Semicolons and tabs too, as a spreadsheet that splits at them would otherwise start a cell in the middle. */
const NEEDS_QUOTES = /^$|^\s|\s$|[",;\t\r\n]/;
/** Lines are stored once they pass this many characters, far below the longest string. */
const FLUSH_LENGTH = 1 << 20;

function quoted(text: string): string {
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** RFC 4180 with a header, but with bare line feeds. Null is an empty cell, and a nested cell is JSON. */
export class CsvWriter implements RowWriter {
  escapedCells = 0;

  readonly #store: Store;
  readonly #escapesFormulas: boolean;
  #pending: string;

  constructor({ fields }: Schema, store: Store, escapesFormulas: boolean) {
    this.#store = store;
    this.#escapesFormulas = escapesFormulas;
    this.#pending = fields.length === 0 ? '' : `${fields.map(({ name }) => this.#text(name)).join(',')}\n`;
  }

  async write({ data, numRows }: RecordBatch): Promise<void> {
    const cells = data.children.map((column) => this.#cellsOf(column));
    for (let row = 0; row < numRows; row++) {
      const texts = cells.map((cell) => cell(row));
      // Quoting the first cell keeps a row of nulls from reading as a blank line, and a cell of several lines as rows.
      const isDoubtful = texts.every((text) => text === '') || texts.some((text) => /[\r\n]/.test(text));
      if (isDoubtful && !texts[0]?.startsWith('"')) texts[0] = `"${texts[0] ?? ''}"`;
      this.#pending += `${texts.join(',')}\n`;
      if (this.#pending.length >= FLUSH_LENGTH) await this.#flush();
    }
    await this.#flush();
  }

  finish(): Promise<void> {
    return this.#flush();
  }

  #flush(): Promise<void> {
    const bytes = Buffer.from(this.#pending);
    this.#pending = '';
    return this.#store(bytes);
  }

  #text(text: string): string {
    if (!this.#escapesFormulas || !FORMULA.test(text) || SIGNED_NUMBER.test(text)) return quoted(text);
    this.escapedCells++;
    return quoted(`'${text}`);
  }

  #cellsOf(data: Data): CellText {
    const read = isNested(data)
      ? cellJson(data, { quotesInt64: false, floatText: float32Text })
      : cellText(data, float32Text);
    const isText = data.typeId === Type.Utf8 || data.typeId === Type.LargeUtf8;
    const isNumber = data.typeId === Type.Int || data.typeId === Type.Float;
    return (row) => {
      if (isNull(data, row)) return '';
      return isNumber ? read(row) : isText ? this.#text(read(row)) : quoted(read(row));
    };
  }
}
