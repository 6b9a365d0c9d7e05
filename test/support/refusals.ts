import { SerrateError } from 'serrate';
import * as assert from 'uvu/assert';

/** What `action` throws or rejects with. Fails if it succeeds. */
export async function errorOf(action) {
  try {
    await action();
  } catch (error) {
    return error;
  }
  assert.unreachable('expected an error');
}

/**
 * `action` fails with a `SerrateError` of this `code` (or one of an array of them). Each of `file`, `line`, `row` and
 * `column` that is given is both a field and part of the message, which also holds each text or pattern in `words`.
 */
export async function assertRefused(action, { code, words = [], ...place }) {
  const error = await errorOf(action);
  if (!(error instanceof SerrateError)) throw error;
  const { message } = error;
  assert.ok([code].flat().includes(error.code), `code is ${error.code}, not ${code}: ${message}`);
  for (const [field, value] of Object.entries(place)) {
    assert.is(error[field], value, `${field} of: ${message}`);
    const wording = typeof value === 'number' ? new RegExp(`\\b${field} ${value}\\b`, 'i') : value.split('/').at(-1);
    assert.match(message, wording, `${wording} is not in: ${message}`);
  }
  for (const word of words) assert.match(message, word, `${word} is not in: ${message}`);
}
