import type { Handle } from './handles.ts';

export interface ZstdCalls {
  newZstdDecoder(): Handle<'zstd'>;
  /**
   * Decodes until `to` is full or `from` is used up, and gives how many bytes it used and how many it filled. One call
   * at a time. Where `from` `isLast`, it may not end inside a frame.
   */
  decodeZstd(
    decoder: Handle<'zstd'>,
    bytes: { from: Uint8Array; to: Uint8Array; isLast: boolean },
  ): Promise<Float64Array>;
}
