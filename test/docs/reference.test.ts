// The reference pages leave nothing out. test/compatibility keeps its snapshots true to the product.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packageRoot } from '../support/processes.ts';

const read = (path) => readFileSync(join(packageRoot, path), 'utf8');

/** Each of the `names` must stand as a word in code on one of the pages. */
function assertDocumented(names, pages) {
  const code = pages.flatMap((page) => read(`docs/${page}.md`).match(/```.*?```|`[^`]+`/gs));
  const words = new Set(code.join(' ').match(/[\w$-]+/g));
  assert.ok(names.length > 0, 'no names were found');
  assert.equal(
    [...new Set(names)].filter((name) => !words.has(name)),
    [],
  );
}

test('api.md has every export', () => {
  const lists = read('lib/index.ts').match(/(?<=\{)[^}]+/g);
  assertDocumented(lists.join().match(/\b(?!type\b)\w+/g), ['api']);
});

test('cli.md has every command and flag', () => {
  const usages = read('test/compatibility/snapshot/commands.txt').match(/^[^:(\n]+/gm);
  assertDocumented(usages.join(' ').match(/\S+/g), ['cli']);
});

test("the spec's pages have every key", () => {
  const paths = read('test/compatibility/snapshot/spec.txt').match(/(?<=^spec\.)[^:\n]+/gm);
  assertDocumented(paths.join().match(/[\w$]+/g), [
    'spec',
    'input',
    'events',
    'expressions',
    'sampling',
    'trees',
    'edges',
  ]);
});

test.run();
