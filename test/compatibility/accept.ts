// Adds what is new in the public surface to its snapshots. It never drops a promise.
import { writeFileSync } from 'node:fs';
import { showChanges } from './surface/facts.ts';
import { SURFACES } from './surface/surfaces.ts';

for (const { name, file, compare } of SURFACES.filter(({ canRead }) => canRead)) {
  const { text, lost, added } = compare();
  if (lost.length > 0) {
    console.error(`${name}: not accepted, as programs may count on these:\n${showChanges({ lost, added: [] })}`);
    process.exitCode = 1;
  } else if (added.length > 0) {
    writeFileSync(file, text);
    console.log(`${name}: accepted\n${showChanges({ lost, added })}`);
  }
}
