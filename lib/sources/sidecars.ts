// Downloaded data sets come with sidecar files, such as the state.json that Hugging Face saves beside its Arrow files.
// Messages call them notes.
import { basename, dirname } from 'node:path';
import { SerrateError } from '../core/error.ts';
import { EXTENSIONS } from './file.ts';
import type { Part } from './part.ts';
import { shareColumns } from './part-columns.ts';

const SIDECAR_NAME =
  /^(readme|licen[cs]e|notice|manifest)\b|\.(json|md|txt|ya?ml|toml|xml|html?|pdf|py|sh|md5|sha256)$/i;

function sidecarError(note: string, data: string, cause?: unknown): SerrateError {
  const ending = /(\.\w+)?\.(gz|zst)$|\.\w+$/i.exec(basename(data))?.[0];
  const form = Object.entries(EXTENSIONS).find(([, name]) => name.test(data))?.[0] ?? ending ?? 'data';
  const pattern = dirname(note) === dirname(data) ? `${dirname(data)}/*` : `${dirname(note)}/**/*`;
  const narrow = ending === undefined ? '' : `Read only those, with a pattern such as "${pattern}${ending}". Or `;
  const message =
    `this looks like a ${/\.json$/i.test(note) ? 'JSON note' : 'note'} beside ${form} files, and has none of their columns. ` +
    `${narrow}${narrow ? 'move' : 'Move'} it, or start its name with "_".`;
  return new SerrateError('BAD_DATA', message, { file: note }, { cause });
}

/** Tells the sidecars among the files of a folder from its data. A file that is named like one may still be data. */
export class SidecarCheck {
  readonly #suspects: ReadonlySet<string>;
  readonly #dataPath: string | undefined;

  /** A file that is in `named` was asked for. */
  constructor(paths: readonly string[], named: readonly unknown[]) {
    const isSidecar = (path: string): boolean => SIDECAR_NAME.test(basename(path));
    const asked = new Set(named);
    this.#dataPath = paths.find((path) => !isSidecar(path));
    this.#suspects = new Set(this.#dataPath ? paths.filter((path) => isSidecar(path) && !asked.has(path)) : []);
  }

  /** What to throw for a file that could not be opened. Much data is named `.txt`, so its error stands. */
  explain(error: unknown, path: string): unknown {
    const isBadData = error instanceof SerrateError && ['BAD_DATA', 'LIMIT'].includes(error.code);
    const isSidecar = isBadData && this.#suspects.has(path) && !/\.txt$/i.test(path);
    return isSidecar ? sidecarError(path, this.#dataPath ?? '', error) : error;
  }

  /** Throws for a file that is named like a sidecar, and shares no column with the others. */
  refuseAmong(parts: readonly Part[]): void {
    if (this.#suspects.size === 0) return;
    const filled = parts.filter(({ columns }) => columns !== undefined);
    const data = filled.filter(({ file = '' }) => !this.#suspects.has(file));
    if (data.length === 0) return;
    const note = filled.find(
      (part) => this.#suspects.has(part.file ?? '') && !data.some((other) => shareColumns(part, other)),
    );
    if (note) throw sidecarError(note.file ?? '', data[0].file ?? '');
  }
}
