// The manual's examples work, and one that does not is noticed.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { manual, parsePage } from './support/pages.ts';
import { runPage } from './support/run-page.ts';

for (const page of manual.filter(({ blocks }) => blocks.length > 0)) {
  test(`the examples of ${page.name} work`, () => runPage(page));
}

/** Why a page of these `[fence, text]` blocks fails. */
function failureOf(...blocks) {
  const text = blocks.map(([fence, body]) => `~~~${fence}\n${body}\n~~~\n`).join('\n');
  return runPage(parsePage('page.md', `# Title\n\n${text}`)).then(
    () => 'it passed',
    (error) => error.message,
  );
}

const FAULTS = {
  'a script that throws': [/^page.md line 3: no luck/, ['js', 'await 0; throw new Error("no luck");']],
  'a command that fails inside a pipe': [/exit status 1/, ['sh', 'cat absent.csv | sort']],
  'a command that installs': [/npm: command not found/, ['sh', 'npm --version']],
  'an invalid spec': [/kind/, ['json fit=clicks.csv', '{ "features": [{ "name": "item", "kind": "spare" }] }']],
  'other output': [/^page.md line 7: .*\n1.5/, ['js', 'console.log(1.5)'], ['text output', '1,5']],
  'other JSON': [/other output/, ['sh', 'echo \'{"a": [1]}\''], ['json output', '{ "a": [1, 2] }']],
  'output of a block that was not run': [/must follow/, ['sh skip="needs S3"', 'ls'], ['text output', '…']],
  'a block that nothing checks': [/nothing checks/, ['json', '{}']],
  'a misspelt fence': [/takes only/, ['text ouptut', '1']],
  'an exemption with no reason': [/give the reason/, ['sh skip', 'ls']],
  'a file that is never used': [/no later example/, ['js file=idle.mjs', 'throw 1;']],
};

for (const [fault, [message, ...blocks]] of Object.entries(FAULTS)) {
  test(`${fault} fails its page`, async () => assert.match(await failureOf(...blocks), message));
}

test('an example cannot connect, from a script or from a command', async () => {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const script = `import { connect } from 'node:net';\nconnect(${server.address().port}, '127.0.0.1').unref();`;
  try {
    assert.match(await failureOf(['js', script]), 'may not open a network connection');
    assert.match(await failureOf(['js file=a.mjs', script], ['sh', 'node a.mjs']), 'may not open a network connection');
  } finally {
    server.close();
  }
});

test.run();
