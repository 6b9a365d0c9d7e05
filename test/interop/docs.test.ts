// The manual's pages that have Python in them, whole. test/docs runs the rest.
import { test } from 'uvu';
import { manual } from '../docs/support/pages.ts';
import { needsPython, runPage } from '../docs/support/run-page.ts';

for (const page of manual.filter(({ blocks }) => blocks.some(needsPython))) {
  test(`the examples of ${page.name} work, with those in Python`, () => runPage(page, { hasPython: true }));
}

test.run();
