export type ErrorCode = 'BAD_SPEC' | 'BAD_OPTION' | 'BAD_DATA' | 'IO' | 'DEVICE' | 'LIMIT' | 'INCOMPATIBLE';

export interface Place {
  file?: string;
  /** Of a text file, from 1. */
  line?: number;
  /** Among the data rows of the file or table, from 0. */
  row?: number;
  column?: string;
}

/** The line where that is known, and otherwise the row. */
function positionOf({ line, row }: Place): string | undefined {
  return line !== undefined ? `line ${line}` : row !== undefined ? `row ${row}` : undefined;
}

function describePlace(place: Place): string {
  const { file, column } = place;
  const where = [file, positionOf(place)].filter((part) => part !== undefined).join(' ');
  const parts = [where, column === undefined ? '' : `column ${column}`].filter((part) => part !== '');
  return parts.length === 0 ? '' : `${parts.join(', ')}: `;
}

/** Every failure that Serrate reports. The message names the place, the cause and the cure. */
export class SerrateError extends Error {
  override readonly name = 'SerrateError';
  readonly code: ErrorCode;
  declare readonly file?: string;
  declare readonly line?: number;
  declare readonly row?: number;
  declare readonly column?: string;

  constructor(code: ErrorCode, message: string, place: Place = {}, options?: ErrorOptions) {
    super(describePlace(place) + message, options);
    this.code = code;
    Object.assign(this, Object.fromEntries(Object.entries(place).filter(([, value]) => value !== undefined)));
  }
}

/** Its message without its place. */
export function causeOf(error: SerrateError): string {
  return error.message.slice(describePlace(error).length);
}

/** For what is worth knowing but stops nothing. */
export function warn(message: string): void {
  process.emitWarning(message, 'SerrateWarning');
}
