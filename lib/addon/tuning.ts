import type { ReadTuning } from './types.ts';

/** A block of text and its cell spans stay in a core's L2 cache, and so does one column of an Arrow block. */
const CPU_BLOCKS = { blockBytes: 256 << 10, blockRows: 8192 };
/** Large enough that a launch costs little beside its work. */
const GPU_BLOCKS = { blockBytes: 8 << 20, blockRows: 65536 };

export function isSimdOff(): boolean {
  return process.env.SERRATE_SIMD === 'off';
}

function testSize(name: string): number | undefined {
  const size = Math.floor(Number(process.env[name]));
  return size >= 1 ? Math.min(size, GPU_BLOCKS.blockBytes) : undefined;
}

export function readTuning(isOnGpu: boolean): ReadTuning {
  const blocks = isOnGpu ? GPU_BLOCKS : CPU_BLOCKS;
  return {
    portable: isSimdOff(),
    blockBytes: testSize('SERRATE_TEST_BLOCK_BYTES') ?? blocks.blockBytes,
    blockRows: testSize('SERRATE_TEST_BLOCK_ROWS') ?? blocks.blockRows,
  };
}
