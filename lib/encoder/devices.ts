import { addon } from '../addon/addon.ts';
import { SerrateError } from '../error.ts';

/** A GPU that is there, and has not been checked yet. */
export interface Gpu {
  /** As `encoder.device` shows it. */
  name: string;
  kind: string;
  index: number;
}

/** The host stand-ins that tests choose with SERRATE_TEST_GPU. */
const SIMULATIONS = ['simulated', 'mismatching', 'failing', 'small'];

/** The GPU for a `device` option; undefined for the CPU. Throws where one is demanded and absent. */
export function findGpu(device: string): Gpu | undefined {
  if (device === 'cpu') return undefined;
  const simulation = process.env.SERRATE_TEST_GPU ?? '';
  if (SIMULATIONS.includes(simulation)) return { name: 'simulated', kind: simulation, index: 0 };

  const index = Number(device.split(':')[1] ?? 0);
  const { devices, problem } = addon().surveyCuda();
  if (index < devices.length) return { name: `cuda:${index}`, kind: 'cuda', index };
  if (device === 'auto') return undefined;
  const reason = problem ?? `the GPUs are numbered 0 to ${devices.length - 1}.`;
  throw new SerrateError('DEVICE', `device "${device}" needs a GPU, and ${reason} Or set device to "cpu" or "auto".`);
}
