/** The lines on which a text file's rows start, for errors. It takes memory only where a line is no row of its own. */
export class RowLines {
  /** Each run of rows that lie on consecutive lines. */
  readonly #firstRows: number[] = [];
  readonly #lastRows: number[] = [];
  readonly #firstLines: number[] = [];

  /** Rows come in ascending order, and may be skipped. */
  add(row: number, line: number): void {
    const last = this.#firstRows.length - 1;
    if (last >= 0 && line - row === this.#firstLines[last] - this.#firstRows[last]) {
      this.#lastRows[last] = row;
      return;
    }
    this.#firstRows.push(row);
    this.#lastRows.push(row);
    this.#firstLines.push(line);
  }

  /** Undefined for a skipped row, unless the rows around it settle it. */
  lineOf(row: number): number | undefined {
    const run = this.#firstRows.findLastIndex((first) => first <= row);
    return run >= 0 && row <= this.#lastRows[run] ? this.#firstLines[run] + row - this.#firstRows[run] : undefined;
  }
}
