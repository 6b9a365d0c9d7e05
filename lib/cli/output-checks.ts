import { presets, type Spec } from '../index.ts';
import { sourcesOfSpec } from '../spec/named-sources.ts';
import { refuseInputAsOutput } from '../storage/overlap.ts';

/** The files that `--spec` has a command read: the spec's own, and those that it names. */
export function inputsOfSpecFlag(name: string | undefined, spec: Spec | undefined): unknown[] {
  return name === undefined || Object.hasOwn(presets, name) ? [] : [name, ...sourcesOfSpec(spec)];
}

/** Ignores the outputs whose flags were not given. */
export async function refuseInputsAsOutputs(outputs: unknown[], inputs: unknown[]): Promise<void> {
  for (const output of outputs) if (typeof output === 'string') await refuseInputAsOutput(output, inputs);
}
