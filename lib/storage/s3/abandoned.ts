// Aborts the uploads that are still open when the process ends, as the store would keep and bill their parts.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { AbortMultipartUploadCommand } from '@aws-sdk/client-s3';
import { warn } from '../../core/error.ts';
import { atExit, cancelAtExit } from '../exit.ts';
import { AWS_VARIABLE, type Bucket } from './bucket.ts';
import { statusOf } from './error.ts';

export interface UploadTarget {
  Bucket: string;
  Key: string;
  UploadId: string | undefined;
}

/** Within the 30 seconds that Kubernetes and ECS give a process to end. */
const EXIT_LIMIT_MS = 20_000;
const EXIT_ATTEMPTS = '3';

const open = new Map<UploadTarget, Bucket>();

/** A process that is exiting can wait for a child, but no longer for a socket. */
function abortAll(): void {
  const others = Object.fromEntries(Object.entries(process.env).filter(([variable]) => !AWS_VARIABLE.test(variable)));
  for (const bucket of new Set(open.values())) {
    spawnSync(process.execPath, [fileURLToPath(new URL('./abort-main.js', import.meta.url))], {
      input: JSON.stringify([...open.keys()].filter((target) => open.get(target) === bucket)),
      env: { ...others, ...bucket.settings, AWS_MAX_ATTEMPTS: EXIT_ATTEMPTS },
      stdio: ['pipe', 'ignore', 'inherit'],
      timeout: EXIT_LIMIT_MS,
    });
  }
}

export function noteOpen(bucket: Bucket, target: UploadTarget): void {
  open.set(target, bucket);
  atExit(abortAll);
}

export function noteClosed(target: UploadTarget): void {
  if (open.delete(target) && open.size === 0) cancelAtExit(abortAll);
}

/** Never throws. */
export async function abortUpload(bucket: Bucket, target: UploadTarget): Promise<void> {
  try {
    await bucket.request({ action: 'discard its unfinished upload', key: target.Key }, (client) =>
      client.send(new AbortMultipartUploadCommand(target)),
    );
  } catch (error) {
    if (statusOf(error) !== 404) warn(`${(error as Error).message} Its parts take up space until it is aborted.`);
  }
  noteClosed(target);
}
