import type { BatchDescription } from './arrow.ts';
import type { Handle } from './handles.ts';

/** A batch that was left in a GPU's memory. */
export interface DeviceResult {
  layout: Float64Array;
  memory: Handle<'deviceBatch'>;
  pointer: bigint;
}

/** What the process's simulated GPUs have been asked to do, as native/backend/simulated/simulated_driver.h counts it. */
export interface Simulation {
  sentBytes: number;
  receivedBytes: number;
  launches: number;
  waits: number;
  allocations: number;
  heldBytes: number;
  /** On this thread; -1 for none. */
  currentGpu: number;
}

export interface CudaSurvey {
  built: boolean;
  devices: { index: number; name: string; memoryBytes: number }[];
  /** Why there are no devices, and the cure. */
  problem?: string;
}

export interface DeviceCalls {
  hasAvx2(): boolean;
  surveyCuda(): CudaSurvey;
  openBackend(options: { kind: string; index?: number; portable?: boolean; seed?: number }): Handle<'backend'>;
  /** Whether a GPU finds the cells of a sample text as the CPU does. */
  findsCellsRightly(gpu: Handle<'backend'>): boolean;
  freeIdleMemory(gpu: Handle<'backend'>): void;
  readSimulation(): Simulation;
  download(memory: Handle<'deviceBatch'>, firstByte: number, host: Uint8Array): void;
  share(memory: Handle<'deviceBatch'>): { handle: Uint8Array; busId: string };
  /** For the benchmark, in seconds: so many runs of the operators over rows that are on the device already. */
  timeKernels(engine: Handle<'engine'>, batch: BatchDescription, runs: number): number;
  /** Likewise: so many copies from page-locked memory to a GPU. */
  timeUploads(gpu: Handle<'backend'>, sizeBytes: number, copies: number): number;
}
