// The bundle's script, around stand-ins for Node, Python and compute-sanitizer that end as each test wants.
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packageRoot, runProgram } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';

const script = readFileSync(join(packageRoot, 'scripts/gpu-check.sh'), 'utf8');

/** `node`, `sanitizer` and `python` are branches of a shell `case` on the arguments. Gives each step's verdict. */
function check({ node = '', sanitizer = '', python = '', gpu = 'cuda:0' }, ...flags) {
  const program = (branches) => `#!/bin/sh\necho "$*"\ncase "$*" in ${branches} esac\n`;
  const folder = scratchFolder({
    'run.sh': script,
    'node.xz': program(`*doctor) echo ${gpu} ;; ${node}`),
    'earlier.json': '',
    'bin/xz': '#!/bin/sh\ncat "$3"\n',
    'bin/compute-sanitizer': program(sanitizer),
    'bin/python3': program(python),
  });
  for (const name of ['xz', 'compute-sanitizer', 'python3']) chmodSync(join(folder, 'bin', name), 0o755);
  const env = { PATH: `${folder}/bin:${process.env.PATH}` };
  const { status, stdout } = runProgram(['bash', 'run.sh', ...flags], { cwd: folder, env });
  const lines = readFileSync(join(folder, 'results/summary.txt'), 'utf8').matchAll(/^(\S+) +\d+ s {2}(.*)$/gm);
  return { status, stdout, verdicts: Object.fromEntries([...lines].map(([, step, verdict]) => [step, verdict])) };
}

test('the limits of the phases add up to under 10 minutes', () => {
  const limits = [...script.matchAll(/_SECONDS=(\d+)/g)].map(([, seconds]) => Number(seconds));
  const stop = limits.pop();
  assert.is(limits.length, 4);
  assert.ok(limits.reduce((sum, seconds) => sum + seconds + stop, 0) < 600);
});

test('every step can pass, and the benchmark is given the baseline and held to its targets', () => {
  const { status, stdout, verdicts } = check({}, '--baseline=earlier.json');
  assert.equal([status, Object.values(verdicts)], [0, Array(13).fill('passed')]);
  assert.match(stdout, /main\.js .*--device cuda --strict .*--baseline \/\S+\/earlier\.json/);
});

test('a step that fails fails the run, and a refusing sanitizer is not run', () => {
  const sanitizer = '*memcheck*) exit 1 ;; *racecheck*) echo "==== Error: Device not supported" ;;';
  const { status, verdicts } = check({ node: 'bench*) exit 1 ;;', sanitizer });
  assert.equal(
    [status, verdicts.memcheck, verdicts.racecheck, verdicts.bench],
    [1, 'FAILED', 'not run: compute-sanitizer refuses this GPU', 'FAILED'],
  );
});

test('PyTorch reads shared batches where it is found, and the summary says why not otherwise', () => {
  const absent = check({ python: '*) echo "No module named torch"; exit 1 ;;' });
  assert.equal([absent.status, absent.verdicts.pytorch], [0, 'not run: No module named torch']);
  const failing = check({ node: '*pytorch-ipc) exit 1 ;;' });
  assert.equal([failing.status, failing.verdicts.pytorch], [1, 'FAILED']);
});

test('a step that reaches its limit is not finished, even if it then exits well', () => {
  const { status, verdicts } = check({ node: '*ops/) trap "exit 0" TERM; sleep 60 ;;' }, '--limit-percent', '1');
  assert.equal([status, verdicts['tests-ops']], [1, 'NOT FINISHED within 3 s']);
});

test('with no GPU the run fails, and a rehearsal passes no check of one', () => {
  assert.match(check({ gpu: 'none' }).verdicts.gpu, 'FAILED');
  const { status, verdicts } = check({ gpu: 'none' }, '--cpu-only');
  assert.equal(
    [status, Object.keys(verdicts).filter((step) => verdicts[step] === 'passed')],
    [0, ['unpack', 'doctor']],
  );
});

test.run();
