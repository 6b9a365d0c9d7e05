import type { Handle } from './handles.ts';

/** native/table/histories describes all of these. */
export interface EventCells {
  bytes: Uint8Array;
  sizes: Int32Array;
}

export type TextTraits = Partial<
  Record<'hasOtherThanIntegers' | 'defiesPoint' | 'defiesComma' | 'hasPoint' | 'hasComma', boolean>
>;

export type CellKind = 'packed' | 'text' | 'integer' | 'pointNumber' | 'commaNumber';

export interface HistoryRules {
  per: 'user' | 'event';
  maxLength?: number;
  minLength?: number;
  stride?: number;
  holdOut: number;
  columns: readonly { kind: CellKind }[];
  missing?: readonly string[];
  own: number[];
  lists: number[];
  groupRows: number;
  groupBytes: number;
  mostHistoryBytes: number;
}

export interface HistoryGroup {
  split: number;
  rows: number;
  columns: Uint8Array[];
}

export interface HistoryCalls {
  /** Adds to what earlier cells have shown. */
  surveyText(cells: EventCells, seen: TextTraits, missing?: readonly string[]): TextTraits;
  newHistoryCutter(rules: HistoryRules): Handle<'historyCutter'>;
  /** Call it with the same columns from `end` on, until they are used up, and at last with no columns. */
  cutHistories(
    cutter: Handle<'historyCutter'>,
    columns: readonly EventCells[],
    begin: number,
  ): Promise<{ end: number; users: number; groups: HistoryGroup[] }>;
}
