import { fit } from 'serrate';
import * as assert from 'uvu/assert';
import { scratchFile } from './scratch.ts';

export const csv = (...lines) => scratchFile('rows.csv', `${lines.join('\n')}\n`);

export const byName = ({ features }) => Object.fromEntries(features.map((feature) => [feature.name, feature]));

/** Name → what the profile of `after` says of it, for an encoder fitted on `before`. */
export async function profileOf(spec, before, after, options) {
  return byName(await (await fit(spec, before)).profile(after, options));
}

export function assertClose(actual, expected, tolerance = 1e-9) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}
