// Parts that give only the rows that pass a condition. They read its columns too, which no caller sees.
import type { Handle } from '../addon/handles.ts';
import { cached, placeIn } from '../core/cached.ts';
import { inheritStoredFile } from './file.ts';
import type { Block, Part, Split, Wanted } from './part.ts';

/** A compiled `where`. */
export interface Condition {
  engine: Handle<'engine'>;
  /** The source's columns that it reads. */
  inputs: readonly string[];
  readsRowHashes?: boolean;
  /** Changes whenever other rows of the same part may pass. */
  key(): string;
}

/** What a part is asked for in place of `wanted`, and where each column of that then lies. */
function widen(wanted: Wanted, own: readonly string[]): { read: Wanted; places: number[] } {
  const { inputs, verbatimInputs = 0, kept = [] } = wanted;
  const all = [...own];
  const places = inputs.map((name, at) =>
    at < inputs.length - verbatimInputs && placeIn(own, name) >= 0 ? placeIn(own, name) : all.push(name) - 1,
  );
  return { read: { ...wanted, inputs: all }, places: [...places, ...kept.map((_, at) => all.length + at)] };
}

/** `onClose` is called when any of the parts is closed. */
export function partsWhere(parts: readonly Part[], condition: Condition, onClose: () => void): Part[] {
  const { engine, inputs: own, readsRowHashes } = condition;
  const widened = cached((wanted: Wanted) => widen(wanted, own));
  const filter = (split: Split, wanted: Wanted): Split => {
    const { read, places } = widened(wanted);
    const { native, cells = [] } = split;
    const constants = native.constants?.filter(({ place }) => place < own.length).length ?? 0;
    const where = { engine, inputs: own.length, storedInputs: own.length - constants, places, firstCell: cells.length };
    return {
      ...split,
      cells: [...cells, ...read.inputs, ...(read.kept ?? [])],
      native: { ...native, where, hasRowHashes: readsRowHashes },
    };
  };
  const wrapBlock = (block: Block): Block => ({
    ...block,
    split: (wanted) => filter(block.split(widened(wanted).read), wanted),
  });
  const wrap = (part: Part): Part => {
    const { blocks, counting } = part;
    return {
      ...part,
      where: { key: condition.key, unfiltered: part },
      read: (wanted) => part.read(widened(wanted).read).map((split) => filter(split, wanted)),
      blocks: blocks && (async () => (await blocks()).map(wrapBlock)),
      counting: counting && { ...counting, blocksOf: (count) => counting.blocksOf(count).map(wrapBlock) },
      async close() {
        onClose();
        await part.close?.();
      },
    };
  };
  return parts.map((part) => inheritStoredFile(wrap(part), part));
}
