// What a Ray job asks of S3 itself, through pyarrow. No cluster is needed for that.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packageRoot } from '../support/processes.ts';
import { newBucket } from './support/s3-buckets.ts';
import { faults, virtualHostsOnly, withNamedHost, withProxy } from './support/s3-proxy.ts';

/** Asynchronous, as the proxy runs in this process. */
async function printedBy(lines, ...paths) {
  const script = ['import sys', 'from serrate._ray_storage import *', ...lines].join('\n');
  const options = { cwd: `${packageRoot}python` };
  const { stdout } = await promisify(execFile)(process.env.SERRATE_PYTHON, ['-B', '-c', script, ...paths], options);
  return stdout.trim();
}

test('a store that wants virtual hosts is listed, checked and tidied', async () => {
  const { url, contents } = await newBucket({ 'logs/0': 'a', 'logs/1': 'b', 'work/index': 'c' }, { isPublic: true });
  const lines = ['print(estimate_files(sys.argv[1]))', 'refuse_existing(sys.argv[2])', 'remove_folder(sys.argv[3])'];
  await withNamedHost(virtualHostsOnly(faults.refuse(403, 'SecondLevelDomainForbidden')), async () =>
    assert.is(await printedBy(lines, url('logs'), url('out'), url('work')), '2'),
  );
  assert.equal(await contents('work/'), {});
});

test('input that its requester pays for is left to the command', async () => {
  const { url } = await newBucket({ 'logs/0': 'a' });
  await withProxy(
    () => faults.refuse(403, 'AccessDenied'),
    async () => assert.is(await printedBy(['print(estimate_files(sys.argv[1]))'], url('logs')), '0'),
    { AWS_REQUEST_PAYER: 'requester' },
  );
});

test.run();
