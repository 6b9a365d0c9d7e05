import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packageRoot } from '../support/processes.ts';
import { manual, parsePage, readPages } from './support/pages.ts';

const pages = [...manual, ...readPages(['CONTRIBUTING.md', '{bench,examples,fuzz,python,test}/**/*.md'])];

/** A page's relative links, each with the file that it names from the package's root. */
function targetsOf({ name, links }) {
  const relative = links.filter((link) => !URL.canParse(link));
  return relative.map((link) => {
    const [path, anchor] = link.split('#').map(decodeURIComponent);
    return { link, file: path === '' ? name : join(dirname(name), path), anchor };
  });
}

function brokenLinks(page) {
  const hasAnchor = (file, anchor) => pages.find(({ name }) => name === file)?.anchors.includes(anchor);
  return targetsOf(page)
    .filter(({ file, anchor }) =>
      anchor === undefined ? !existsSync(join(packageRoot, file)) : !hasAnchor(file, anchor),
    )
    .map(({ link }) => `${page.name}: ${link}`);
}

test('every relative link and anchor resolves', () => {
  assert.equal(pages.flatMap(brokenLinks), []);
});

test('a missing file, image or anchor is noticed, also in a table', () => {
  const text = '[a](api.md#batch) [b](absent.md) ![c](absent.svg)\n\n| x |\n| - |\n| [d](api.md#absent) |\n';
  const broken = ['absent.md', 'absent.svg', 'api.md#absent'].map((link) => `docs/page.md: ${link}`);
  assert.equal(brokenLinks(parsePage('docs/page.md', text)), broken);
});

test('the README links to every page of the manual', () => {
  const readme = manual.find(({ name }) => name === 'README.md');
  const linked = targetsOf(readme).map(({ file }) => file);
  const unlisted = manual.filter((page) => page !== readme && !linked.includes(page.name));
  assert.equal(
    unlisted.map(({ name }) => name),
    [],
  );
});

test.run();
