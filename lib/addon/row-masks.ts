/** native/pipeline/row_masks.h describes these. */
export interface RowMaskCalls {
  maskOf(kept: Uint32Array, rows: number): Uint8Array;
  renumberKept(kept: Uint32Array, rows: number): Uint32Array;
  spanOfKept(mask: Uint8Array, kept: number): number;
  /** `droppedRows` counts those that `second` leaves out. */
  combineMasks(first: Uint8Array, second: Uint8Array): { mask: Uint8Array; droppedRows: number };
}
