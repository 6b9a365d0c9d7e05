// The Markdown pages, as GitHub reads them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Slugger from 'github-slugger';
import { marked } from 'marked';
import { globSync } from 'tinyglobby';
import { packageRoot } from '../../support/processes.ts';

/** `name`, `name=value` or `name="a value"`. */
const FENCE_WORD = /([^\s=]+)(?:=(?:"([^"]*)"|(\S*)))?/g;

function blockOf({ lang = '', text }, line) {
  const [language = '', ...rest] = lang.split(' ');
  const words = [...rest.join(' ').matchAll(FENCE_WORD)].map(([, name, quoted, bare]) => [name, quoted ?? bare ?? '']);
  return { line, language, words: Object.fromEntries(words), text: `${text}\n` };
}

const plainText = (tokens) => tokens.map((token) => (token.tokens ? plainText(token.tokens) : token.text)).join('');

/** A page's code `blocks`, the targets of its `links` and images, and the `anchors` of its headings. */
export function parsePage(name, text) {
  const page = { name, blocks: [], links: [], anchors: [] };
  const slugger = new Slugger();
  let line = 1;
  for (const outer of marked.lexer(text)) {
    marked.walkTokens([outer], (token) => {
      if (token.type === 'code') page.blocks.push(blockOf(token, line));
      if (token.type === 'link' || token.type === 'image') page.links.push(token.href);
      if (token.type === 'heading') page.anchors.push(slugger.slug(plainText(token.tokens)));
    });
    line += outer.raw.split('\n').length - 1;
  }
  return page;
}

export function readPages(patterns) {
  const names = globSync(patterns, { cwd: packageRoot, ignore: ['**/node_modules'] }).sort();
  return names.map((name) => parsePage(name, readFileSync(join(packageRoot, name), 'utf8')));
}

export const manual = readPages(['README.md', 'docs/**/*.md']);
