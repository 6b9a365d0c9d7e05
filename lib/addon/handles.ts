declare const kind: unique symbol;

/** A share of a native object. */
export type Handle<Kind extends string> = { readonly [kind]: Kind };

export interface HandleCalls {
  /** Gives up JavaScript's share of a native object. Work in flight keeps its own. */
  drop(handle: Handle<string>): void;
  /** Whether it can keep a buffer's memory alive through a transfer, which takes a V8 that it knows. */
  canBorrow(): boolean;
  /** Has the garbage collector count that much native memory, until the handle is dropped or collected. */
  claimMemory(sizeBytes: number): Handle<'claim'>;
  /** Whatever is at the path is removed once the handle is dropped or collected, or its worker ends. */
  ownDraft(path: string): Handle<'draft'>;
}
