import { z } from 'zod';
import { type ErrorCode, SerrateError } from './error.ts';
import { nearest } from './nearest.ts';

type Issue = z.core.$ZodIssue;
export type Path = readonly PropertyKey[];

/** Beyond any machine's cores, yet few enough that starting them cannot hurt. */
const MOST_THREADS = 1024;
export const threadsSchema = z.int().min(1).max(MOST_THREADS);

/** As JavaScript would spell it: `features[2].ids.minCount`. */
export function describePath(root: string, path: Path): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  return root + steps.join('');
}

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
    const valid = Object.keys(issue.inst.shape);
    return `unknown key "${issue.keys[0]}". Did you mean "${nearest(issue.keys[0], valid)}"? Valid keys: ${valid.join(', ')}`;
  }
  if (issue.code === 'invalid_type' && issue.input === undefined) return `is required, as ${issue.expected}`;
  if (issue.code === 'invalid_union' && Array.isArray(issue.options) && typeof issue.discriminator === 'string') {
    const given = (issue.input as Record<string, unknown>)[issue.discriminator];
    return describeChoice(given, issue.options);
  }
  return issue.code === 'invalid_value' ? describeChoice(issue.input, issue.values) : undefined;
}

function describeChoice(given: unknown, choices: readonly unknown[]): string {
  const guess = typeof given === 'string' ? `. Did you mean "${nearest(given, choices.map(String))}"?` : '';
  return `must be one of ${choices.map((choice) => JSON.stringify(choice)).join(', ')}${guess}`;
}

/** A misspelt key explains a missing one. Within a union, the branch that got furthest explains the most. */
function mostTelling(issues: readonly Issue[], prefix: Path = []): { path: Path; message: string } {
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  const path = [...prefix, ...issue.path];
  if (issue.code === 'unrecognized_keys') return { path: [...path, issue.keys[0]], message: issue.message };
  if (issue.code !== 'invalid_union') return { path, message: issue.message };
  const entered = issue.errors.filter((branch) =>
    branch.some(({ code, path }) => path.length > 0 || code !== 'invalid_type'),
  );
  const deepest = entered.map((branch) => mostTelling(branch, path)).sort((a, b) => b.path.length - a.path.length)[0];
  return deepest !== undefined && deepest.path.length > path.length ? deepest : { path, message: issue.message };
}

/** Parses `value`, or throws an error that names the path of the first mistake, starting from `root`. */
export function validate<T extends z.ZodType>(schema: T, value: unknown, code: ErrorCode, root: string): z.output<T> {
  const result = schema.safeParse(value, { error: describeIssue });
  if (result.success) return result.data;
  const { path, message } = mostTelling(result.error.issues);
  throw new SerrateError(code, `${describePath(root, path)}: ${message}${/[.?]$/.test(message) ? '' : '.'}`);
}

export function readOptions<T extends z.ZodType>(schema: T, options: unknown): z.output<T> {
  return validate(schema, options === undefined ? {} : options, 'BAD_OPTION', 'options');
}
