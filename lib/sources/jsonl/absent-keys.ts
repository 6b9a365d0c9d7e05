// JSON has no header to tell a rare key from a misspelt one, so the first rows must stand in for it.
import { COLUMN_CURE, hasColumn, LABEL_CURE, matchColumns } from '../../arrow/column-names.ts';
import { cached } from '../../core/cached.ts';
import { warn } from '../../core/error.ts';
import type { OpenOptions, Part, Wanted } from '../part.ts';
import { knownInputsOf } from '../part-columns.ts';
import type { Survey } from './survey.ts';

/** What is known of each name in a source, which is asked once. */
const verdictsOn = cached((_parts: readonly Part[]) => new Map<string, boolean>());

/** Whether some part has the column, or may have it further on. */
function mayBeIn(parts: readonly Part[], name: string): boolean {
  if (parts.some((part) => hasColumn(name, knownInputsOf(part)))) return true;
  if (parts.every(({ json }) => json?.isWhole ?? true)) return false;
  warn(`no file has the key "${name}" in its first rows, so it may be missing in every row. Check its spelling.`);
  return true;
}

/** Throws for an input that the head of a file lacks, unless it may be taken as missing. `parts` is the whole source. */
export function refuseAbsent(
  { inputs, verbatimInputs = 0 }: Wanted,
  survey: Survey,
  { file, parts }: { file: string; parts: readonly Part[] },
  { input, labelColumns, featureColumns }: OpenOptions,
): void {
  const encoded = inputs.slice(0, inputs.length - verbatimInputs);
  const isLabel = (name: string): boolean =>
    hasColumn(name, labelColumns) && !hasColumn(name, featureColumns) && hasColumn(name, encoded);
  const verdicts = verdictsOn(parts);
  const isRefused = (name: string): boolean => {
    if (survey.find(name)) return false;
    if (input.absentColumns !== 'missing' || isLabel(name)) return true;
    if (!verdicts.has(name)) verdicts.set(name, mayBeIn(parts, name));
    return !verdicts.get(name);
  };
  const cure = (name: string): string => {
    if (isLabel(name)) return LABEL_CURE;
    if (input.absentColumns === 'missing') return `${COLUMN_CURE} No row of any file has this key.`;
    const rows = survey.isWhole ? 'No row of this file' : `No row in the first ${survey.sizeBytes >> 20} MiB`;
    return `${COLUMN_CURE} ${rows} has this key: if it is just rare, set input.absentColumns to "missing".`;
  };
  matchColumns(inputs.filter(isRefused), [...survey.keys, ...survey.paths], { file }, cure);
}
