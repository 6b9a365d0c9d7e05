// Runs a page's code blocks from top to bottom, in one folder. The words of a block's opening fence say how:
//
//   js, sh, python     is run, and must succeed
//   json fit=SOURCE    is a spec, which must fit on that source and give batches to train on
//   ANY file=NAME      is saved under that name, for a later block
//   ANY output         is what the block before printed. … stands for any text, and JSON may have any white space
//   ANY skip="REASON"  is left out
//
// Any other block is a failure.
import { Console } from 'node:console';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { PassThrough } from 'node:stream';
import { text as textOfStream } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { fit } from 'serrate';
import * as assert from 'uvu/assert';
import { collect } from '../../support/batch-columns.ts';
import { runProgram } from '../../support/processes.ts';
import { createWorkplace, shellVariables } from './workplace.ts';

const FENCE_WORDS = ['fit', 'file', 'output', 'skip'];

/** In this process, as starting one costs far more than any example. */
async function runModule({ text, line }) {
  const path = resolve(`example-${line}.mjs`);
  writeFileSync(path, text);
  const stdout = new PassThrough();
  const ownConsole = console;
  globalThis.console = new Console({ stdout, stderr: process.stderr, colorMode: false });
  try {
    await import(pathToFileURL(path).href);
  } finally {
    globalThis.console = ownConsole;
  }
  return textOfStream(stdout.end());
}

function runCommand(command) {
  const { status, stdout, stderr } = runProgram(command, { cwd: process.cwd(), env: shellVariables });
  assert.is(status, 0, `exit status ${status}: ${stderr}`);
  return stdout;
}

/** Each gives what the block printed. */
const RUNNERS = {
  js: runModule,
  // Bash takes Node's pipes for a remote login, and would read the user's .bashrc.
  sh: ({ text }) => runCommand(['bash', '--norc', '-euo', 'pipefail', '-c', text]),
  python: ({ text }) => runCommand(['python', '-c', text]),
};

async function trySpec(spec, source) {
  const encoder = await fit(spec, source);
  const batches = await collect(encoder.batches(source, { mode: 'train' }));
  assert.ok(batches[0]?.rows > 0, `${source} gave no rows`);
  encoder.close();
}

function compareOutput({ language, text }, printed) {
  const tidy = (output) => (language === 'json' ? JSON.stringify(JSON.parse(output)) : output.trim());
  const parts = tidy(text).split('…');
  const pattern = parts.map((part) => part.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('.*');
  assert.ok(new RegExp(`^${pattern}$`, 's').test(tidy(printed)), `the page shows other output than this:\n${printed}`);
}

function saveFile({ words, text }, laterBlocks) {
  const [top] = words.file.split('/');
  const isUsed = words.fit || laterBlocks.some((block) => block.text.includes(top) || block.words.fit === top);
  assert.ok(isUsed, `no later example uses ${words.file}`);
  mkdirSync(dirname(words.file), { recursive: true });
  writeFileSync(words.file, text);
}

/** `printed` is from the block before, and is text only if that one was run. */
async function runBlock(block, printed, laterBlocks) {
  const { language, words, text } = block;
  assert.ok(
    Object.keys(words).every((word) => FENCE_WORDS.includes(word)),
    `a fence takes only ${FENCE_WORDS.join(', ')}`,
  );
  if ('skip' in words) return assert.ok(words.skip.trim(), 'give the reason, as in skip="needs a GPU"');
  if ('output' in words) {
    assert.type(printed, 'string', 'output must follow a block that is run');
    return compareOutput(block, printed);
  }
  if (words.file) saveFile(block, laterBlocks);
  if (words.fit) await trySpec(JSON.parse(text), words.fit);
  if (words.file || words.fit) return;
  assert.ok(Object.hasOwn(RUNNERS, language), 'nothing checks this block. See test/docs/support/run-page.ts');
  return RUNNERS[language](block);
}

/** Such a block, and its output, are left to test/interop/docs.test.ts. */
export function needsPython({ language, words, text }) {
  const isCommand = language === 'sh' && /\bpython\b/.test(text);
  return (language === 'python' || isCommand) && !('skip' in words || 'file' in words);
}

export async function runPage({ name, blocks }, { hasPython = false } = {}) {
  const home = process.cwd();
  process.chdir(createWorkplace());
  let printed = null;
  try {
    for (const [at, block] of blocks.entries()) {
      const origin = 'output' in block.words && at > 0 ? blocks[at - 1] : block;
      if (!hasPython && needsPython(origin)) continue;
      const laterBlocks = blocks.slice(at + 1).filter(({ words }) => !('skip' in words));
      printed = await runBlock(block, printed, laterBlocks).catch((cause) => {
        throw new Error(`${name} line ${block.line}: ${cause.message}`, { cause });
      });
    }
  } finally {
    process.chdir(home);
  }
}
