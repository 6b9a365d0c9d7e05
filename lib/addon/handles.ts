declare const kind: unique symbol;

/** A counted reference to a native object. */
export type Handle<Kind extends string> = { readonly [kind]: Kind };

export interface HandleCalls {
  /** Releases JavaScript's reference to a native object. Work in flight keeps its own. */
  drop(handle: Handle<string>): void;
  /** Whether the addon can keep a buffer's memory alive after it is transferred. That depends on Node's V8. */
  canBorrow(): boolean;
  /** Has the garbage collector count that much native memory, until the handle is dropped or collected. */
  claimMemory(sizeBytes: number): Handle<'claim'>;
  /** Whatever is at the path is removed once the handle is dropped or collected, or its worker ends. */
  ownDraft(path: string): Handle<'draft'>;
}
