// These share a process, as starting one takes longer than their tests.
import { test } from 'uvu';
import './recordio/ratings.ts';
import './recordio/spec.ts';

test.run();
