// Writes plain rows as delimited text, in any of the forms that must read alike.

const never = () => false;

/** Cycles through `choices`, so that a short random list can steer a whole file. */
function cycle(choices) {
  let index = 0;
  return choices.length === 0 ? never : () => choices[index++ % choices.length];
}

function needsQuotes(text, delimiter) {
  return /^["\s]|\s$|[\r\n]/.test(text) || [...delimiter].some((character) => text.includes(character));
}

/**
 * `quotes`, `pads` and `blanks` are lists of booleans, used in turn: whether a cell is quoted without need, whether it
 * has spaces around it, and whether a blank line follows a row.
 */
export function textOf(columns, rows, style = {}) {
  const { delimiter = ',', lineEnd = '\n', header = true, lastLineEnd = true, byteOrderMark = false } = style;
  const [quote, pad, blank] = [style.quotes, style.pads, style.blanks].map((choices = []) => cycle(choices));

  const formatCell = (value, place, cells) => {
    const text = String(value ?? '');
    const isBare = place === 0 && cells.every((cell) => (cell ?? '') === '');
    const wouldBeSkipped = isBare && (columns.length === 1 || cells === records.at(-1));
    const quoted = quote() || wouldBeSkipped || needsQuotes(text, delimiter);
    const cell = quoted ? `"${text.replaceAll('"', '""')}"` : text;
    return pad() ? ` ${cell}  ` : cell;
  };
  const records = rows.map((row) => columns.map((name) => row[name]));
  const lines = [...(header ? [columns] : []), ...records].map(
    (cells) => cells.map(formatCell).join(delimiter) + (blank() ? lineEnd : ''),
  );
  return (byteOrderMark ? '\uFEFF' : '') + lines.join(lineEnd) + (lastLineEnd ? lineEnd : '');
}
