// What the benchmark's commands share: they exit with 2 on bad usage and with 1 on failure.
import { Command, InvalidArgumentError } from 'commander';

export function newCommand(name: string): Command {
  return new Command(name).exitOverride((error) => process.exit(error.exitCode === 0 ? 0 : 2));
}

/** Fails the process if `main` gives false, or throws, in which case only the message is printed. */
export async function runMain(main: () => Promise<boolean>): Promise<void> {
  try {
    if (!(await main())) process.exitCode = 1;
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
  }
}

export function integerFrom(least: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (!Number.isSafeInteger(value) || value < least) throw new InvalidArgumentError(`Give an integer from ${least}.`);
    return value;
  };
}

export function namesAmong(known: string[]): (text: string) => string[] {
  return (text) => {
    const names = text.split(',');
    if (!names.every((name) => known.includes(name))) throw new InvalidArgumentError(`Choose from ${known.join(',')}.`);
    return names;
  };
}
