import type { ReadTuning } from './splits.ts';

/** A block of text and its cell spans stay in a core's L2 cache, and so does one column of an Arrow block. */
const CPU_BLOCKS = { blockBytes: 256 << 10, blockRows: 8192 };
/** A GPU takes three at once. With the room around it, a block of text fills 8 MiB of page-locked memory. */
const GPU_BLOCKS = { blockBytes: (8 << 20) - (64 << 10), blockRows: 32768 };
/** Enough to read at the speed of the bus. Each holds two blocks in page-locked memory and on the GPU. */
const MOST_GPU_THREADS = 12;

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
    isOnGpu,
  };
}

/** How many of the threads that the caller allows a pipeline uses. */
export function threadsFor({ isOnGpu }: ReadTuning, threads: number): number {
  return isOnGpu ? Math.min(threads, MOST_GPU_THREADS) : threads;
}
