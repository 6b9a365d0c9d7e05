// A program that aborts the uploads listed on its standard input, for a process that is exiting.
import { json } from 'node:stream/consumers';
import { abortUpload, type UploadTarget } from './abandoned.ts';
import { Bucket } from './bucket.ts';

const ABORTS_AT_ONCE = 32;

const targets = (await json(process.stdin)) as UploadTarget[];
while (targets.length > 0)
  await Promise.all(targets.splice(0, ABORTS_AT_ONCE).map((target) => abortUpload(Bucket.open(target.Bucket), target)));
