import { addon } from '../../addon/addon.ts';
import { callNative, rethrowing } from '../../addon/errors.ts';
import type { OutputPlan } from '../../addon/graph.ts';
import type { Handle } from '../../addon/handles.ts';
import { isSimdOff } from '../../addon/tuning.ts';

/** For work that is done once and never on a GPU. Its tables are built off the event loop. The caller drops it. */
export async function cpuEngineFor({ outputs }: { outputs: OutputPlan[] }, threads: number): Promise<Handle<'engine'>> {
  const cpu = addon().openBackend({ kind: 'cpu', portable: isSimdOff() });
  try {
    const vocabularies = outputs.flatMap(({ vocabulary }) => vocabulary ?? []);
    await addon().loadTables(cpu, vocabularies, threads).catch(rethrowing());
    return callNative(() => addon().compile(outputs, cpu, cpu));
  } finally {
    addon().drop(cpu);
  }
}
