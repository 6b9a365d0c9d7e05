import { availableParallelism, cpus, totalmem } from 'node:os';
import { doctor } from 'serrate';
import { findGpu } from '../../lib/jobs/encoder/devices.ts';
import { type Settings, SIMULATED } from '../settings.ts';

export type Machine = ReturnType<typeof describeMachine>;

/** The hardware and versions that the numbers belong to. Throws when the device asked for is not among them. */
export function describeMachine({ device }: Settings) {
  const { version, node, platform, instructionSet, cuda } = doctor();
  const isGpuSimulated =
    device === 'cuda' && process.env.SERRATE_TEST_GPU !== undefined && findGpu(device).name === SIMULATED;
  if (device === 'cuda' && !isGpuSimulated && cuda.devices.length === 0) {
    throw new Error(`--device cuda needs a GPU. ${cuda.problem ?? 'Run "serrate doctor" to see what is missing.'}`);
  }
  return {
    processor: cpus()[0]?.model ?? 'unknown processor',
    cores: availableParallelism(),
    memoryBytes: totalmem(),
    instructionSet,
    gpus: isGpuSimulated ? [] : cuda.devices,
    isGpuSimulated,
    platform,
    versions: { serrate: version, node, zlib: process.versions.zlib },
  };
}
