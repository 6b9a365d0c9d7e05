// The columns that a part does not store: those of its `key=value` folders, and those that only other parts have.
// The part reads the rest, and the addon puts these between them, so no format knows of them.
import { type DataType, Utf8 } from 'apache-arrow';
import type { ConstantColumn } from '../addon/splits.ts';
import { hasColumn, LABEL_CURE, matchColumns, placesOf } from '../arrow/column-names.ts';
import { markedTypeOf } from '../arrow/uuid.ts';
import { placesToKeep } from '../batch/kept.ts';
import { KeptSchema } from '../batch/kept-schema.ts';
import { cached } from '../core/cached.ts';
import { inheritStoredFile } from './file.ts';
import { folderColumnsOf } from './folder-columns.ts';
import type { Block, OpenOptions, Part, Split, Wanted } from './part.ts';
import { knownInputsOf, shareColumns, wholeColumnsOf } from './part-columns.ts';

/** The first part of the source that has a column. */
type FindHolder = (name: string, isKept: boolean) => Part | undefined;

/** What a part is asked for, and what is added to it. */
interface Division {
  stored: Wanted;
  constants: ConstantColumn[];
}

const namesFor = (part: Part, isKept: boolean): readonly string[] => (isKept ? wholeColumnsOf : knownInputsOf)(part);

function folderValueOf({ folders }: Part, name: string): string | undefined {
  const keys = [...(folders?.keys() ?? [])];
  return keys.length === 0 ? undefined : folders?.get(keys[placesOf(name, keys)[0]]);
}

function keptTypeOf(holder: Part, name: string, file: string | undefined): DataType {
  if (folderValueOf(holder, name) !== undefined || holder.schema === undefined) return new Utf8();
  return markedTypeOf(holder.schema.fields[placesToKeep([name], holder.columns ?? [], file)[0]]);
}

function divide(part: Part, wanted: Wanted, findHolder: FindHolder, opening: OpenOptions): Division {
  const { inputs, verbatimInputs = 0, kept = [], keptSchema } = wanted;
  const { file } = part;
  const firstKept = inputs.length - verbatimInputs;
  const listsAllColumns = part.schema !== undefined || part.delimiter !== undefined;

  /** Undefined where it is left to the part, which also refuses what no part has. */
  const constantFor = (name: string, isKept: boolean): string | undefined => {
    if (!listsAllColumns || hasColumn(name, namesFor(part, isKept))) return folderValueOf(part, name);
    const holder = findHolder(name, isKept);
    if (holder === undefined || !shareColumns(part, holder)) return undefined;
    // A label cannot be missing, and skipping bad rows would drop the whole file.
    const isLabel = !isKept && hasColumn(name, opening.labelColumns);
    if (opening.input.absentColumns === 'missing' && !isLabel) return '';
    const cure = isLabel ? LABEL_CURE : 'To read it as missing here, set input.absentColumns to "missing".';
    matchColumns([name], namesFor(part, isKept), { file }, () => `${holder.file ?? 'Another table'} has it. ${cure}`);
    return undefined;
  };
  const texts = [...inputs, ...kept].map((name, place) => constantFor(name, place >= firstKept));
  const constants = texts.flatMap((text, place) =>
    text === undefined ? [] : [{ place, text, isPacked: place >= inputs.length }],
  );
  if (constants.length === 0) return { stored: wanted, constants };

  const isStored = (from: number) => (_: string, at: number) => texts[from + at] === undefined;
  const stored = {
    ...wanted,
    inputs: inputs.filter(isStored(0)),
    verbatimInputs: inputs.slice(firstKept).filter(isStored(firstKept)).length,
  };
  const storedKept = kept.filter(isStored(inputs.length));
  if (storedKept.length === kept.length) return { stored, constants };
  const holderOf = (name: string): Part =>
    hasColumn(name, wholeColumnsOf(part)) ? part : (findHolder(name, true) ?? part);
  keptSchema?.addTypes(
    kept.map((name) => keptTypeOf(holderOf(name), name, file)),
    file,
  );
  return { stored: { ...stored, kept: storedKept, keptSchema: new KeptSchema(storedKept) }, constants };
}

function wrap(part: Part, findHolder: FindHolder, opening: OpenOptions): Part {
  const divisionOf = cached((wanted: Wanted) => divide(part, wanted, findHolder, opening));
  const add = (split: Split, { constants }: Division): Split =>
    constants.length === 0 ? split : { ...split, native: { ...split.native, constants } };
  const wrapBlock = (block: Block): Block => ({
    ...block,
    split: (wanted) => add(block.split(divisionOf(wanted).stored), divisionOf(wanted)),
  });
  const { blocks, counting } = part;
  return {
    ...part,
    read: (wanted) => part.read(divisionOf(wanted).stored).map((split) => add(split, divisionOf(wanted))),
    blocks: blocks && (async () => (await blocks()).map(wrapBlock)),
    counting: counting && { ...counting, blocksOf: (...given) => counting.blocksOf(...given).map(wrapBlock) },
  };
}

/** A file's own column comes before its folder's. */
function withFolders(part: Part): Part {
  if (part.file === undefined || part.columns === undefined) return part;
  const folders = folderColumnsOf(part.file).filter(([key]) => !hasColumn(key, knownInputsOf(part)));
  return folders.length === 0 ? part : { ...part, folders: new Map(folders) };
}

/** The parts of one source, each of which can now give the columns that it does not store. */
export function withAddedColumns(given: readonly Part[], opening: OpenOptions): Part[] {
  const parts = given.map(withFolders);
  for (const { json } of parts) json?.setSource(parts);
  const holders = new Map<string, Part | undefined>();
  const findHolder: FindHolder = (name, isKept) => {
    const key = `${isKept} ${name}`;
    if (!holders.has(key))
      holders.set(
        key,
        parts.find((part) => hasColumn(name, namesFor(part, isKept))),
      );
    return holders.get(key);
  };
  return parts.map((part, at) =>
    part.columns !== undefined && (parts.length > 1 || part.folders !== undefined)
      ? inheritStoredFile(wrap(part, findHolder, opening), given[at])
      : part,
  );
}
