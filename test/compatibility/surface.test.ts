// A program that works with a release works with every later one. README.md says what to do when this fails.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { compareFacts, showChanges, textOfFacts } from './surface/facts.ts';
import { SURFACES } from './surface/surfaces.ts';

const BROKEN = 'This breaks programs. Restore what is marked "-" above.';
const GROWN = 'If all that is marked "+" above is meant to be public for good, run "npm run surface:accept".';

for (const { name, canRead, compare } of SURFACES) {
  (canRead ? test : test.skip)(`the public surface is that of snapshot/${name}.txt`, () => {
    const changes = compare();
    const shown = showChanges(changes);
    if (shown !== '') console.log(`\n${shown}`);
    assert.ok(shown === '', changes.lost.length > 0 ? BROKEN : GROWN);
  });
}

test('a wider type is an addition, and a narrower one a loss', () => {
  const narrow = textOfFacts([['mode?', '"eval"']]);
  const wide = textOfFacts(['"train"', '"eval"'].map((mode) => ['mode?', mode]));
  assert.equal(compareFacts(narrow, wide), { lost: [], added: ['mode?: "train"'] });
  assert.equal(compareFacts(wide, narrow), { lost: ['mode?: "train"'], added: [] });
});

test.run();
