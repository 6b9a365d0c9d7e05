// These share a process, as starting one takes longer than their tests.
import { test } from 'uvu';
import './tfrecord/bytes.ts';
import './tfrecord/columns.ts';
import './tfrecord/parts.ts';
import './tfrecord/spec.ts';

test.run();
