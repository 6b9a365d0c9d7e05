import { addon } from '../../addon/addon.ts';
import { SerrateError } from '../../core/error.ts';

/** A GPU that exists. Its results have not been compared with the CPU's yet. */
export interface Gpu {
  /** As `encoder.device` shows it. */
  name: string;
  kind: 'cuda';
  index: number;
}

/** Launchers set LOCAL_RANK to -1 outside a distributed job, and some show each process only its own GPU. */
function indexOfRank(gpus: number): number {
  const rank = process.env.LOCAL_RANK?.trim() || '-1';
  if (rank === '-1' || gpus <= 1) return 0;
  if (/^\d+$/.test(rank) && Number(rank) < gpus) return Number(rank);
  const problem = `LOCAL_RANK is ${JSON.stringify(rank)}, and the GPUs are numbered 0 to ${gpus - 1}.`;
  throw new SerrateError('DEVICE', `${problem} Correct it, or set device to "cuda:N".`);
}

/** The GPU that a `device` option other than `cpu` stands for. Throws where there is none. */
export function findGpu(device: string): Gpu {
  const names = addon().listGpus();
  const gpus = names.length;
  const index = device === 'auto' ? indexOfRank(gpus) : Number(device.split(':')[1] ?? 0);
  if (index >= gpus) {
    const reason = gpus === 0 ? addon().surveyCuda().problem : `the GPUs are numbered 0 to ${gpus - 1}.`;
    const [need, cure] =
      device === 'auto'
        ? ['output "device"', 'use output "host"']
        : [`device "${device}"`, 'set device to "cpu" or "auto"'];
    throw new SerrateError('DEVICE', `${need} needs a GPU, and ${reason} Or ${cure}.`);
  }
  return { name: names[index], kind: 'cuda', index };
}

export function demandsGpu(device: string): boolean {
  return device.startsWith('cuda');
}

/** Refuses a GPU that is demanded and absent, before any long work. */
export function checkDevice(device: string): void {
  if (demandsGpu(device)) findGpu(device);
}
