import { closest } from 'fastest-levenshtein';

/** The name that was most likely meant, whatever the case. */
export function nearest(name: string, candidates: readonly string[]): string | undefined {
  const folded = candidates.map((candidate) => candidate.toLowerCase());
  return candidates.length === 0 ? undefined : candidates[folded.indexOf(closest(name.toLowerCase(), folded))];
}
