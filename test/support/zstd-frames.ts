// zstd frames, written by hand, as Node 20 has no zstd.
const MOST_BLOCK_BYTES = 128 << 10;
const [RAW, RUN] = [0, 1];

function block(type, sizeBytes, isLast, content) {
  const head = Buffer.alloc(3);
  head.writeUIntLE((sizeBytes << 3) | (type << 1) | Number(isLast), 0, 3);
  return Buffer.concat([head, content]);
}

/** A frame that states no size. It holds a block of one repeated byte as a run, and any other as it is. */
export function zstdFrame(content, { windowLog = 20, blockBytes = MOST_BLOCK_BYTES } = {}) {
  const bytes = Buffer.from(content);
  const blocks = [];
  for (let at = 0; at < bytes.length; at += blockBytes) {
    const own = bytes.subarray(at, at + blockBytes);
    const isRun = own.subarray(1).equals(own.subarray(0, -1));
    blocks.push(block(isRun ? RUN : RAW, own.length, false, isRun ? own.subarray(0, 1) : own));
  }
  const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3]);
  return Buffer.concat([head, ...blocks, block(RAW, 0, true, Buffer.alloc(0))]);
}

export const SKIPPABLE_FRAME = Buffer.from('5a2a4d1803000000616263', 'hex');
