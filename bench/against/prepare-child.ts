// Prepares one case in a process of its own, with whichever build `serrate` means where this file lies.
import { runMain } from '../command-line.ts';
import { loadCase } from '../harness/load-case.ts';
import type { TrialOptions } from '../harness/measure.ts';

const request: Pick<TrialOptions, 'case' | 'settings'> = JSON.parse(process.argv[2]);
await runMain(async () => {
  const benchCase = await loadCase(request.case);
  console.log(JSON.stringify(await benchCase.prepare(request.settings)));
  return true;
});
