import { Command } from 'commander';
import { type Diagnosis, doctor } from '../index.ts';
import { pluralize } from './format.ts';

function describe({ version, node, platform, addon, instructionSet, threads, cuda, problems }: Diagnosis): string {
  const gpus = cuda.devices.map(
    ({ index, name, memoryBytes }) => `cuda:${index} ${name}, ${Math.round(memoryBytes / 2 ** 30)} GiB`,
  );
  const lines = [
    ['Serrate', `${version} on Node ${node}, ${platform}`],
    ['Addon', addon ?? 'not loaded'],
    ['CPU', `${pluralize(threads, 'thread')}, ${instructionSet}`],
    ['CUDA', cuda.built ? 'built' : 'not built'],
    ['GPU', gpus.join('; ') || `none: ${cuda.problem}`],
    ...problems.map((problem) => ['Problem', problem]),
  ];
  return lines.map(([name, text]) => name.padEnd(9) + text).join('\n');
}

function diagnose({ json }: { json?: boolean }): void {
  const diagnosis = doctor();
  console.log(json ? JSON.stringify(diagnosis, null, 2) : describe(diagnosis));
  if (diagnosis.problems.length > 0) process.exitCode = 1;
}

export const doctorCommand = new Command('doctor')
  .description('show what this build and machine can do')
  .option('--json', 'print JSON')
  .action(diagnose);
