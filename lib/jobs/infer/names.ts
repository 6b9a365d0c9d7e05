const HINTS = {
  id: /(^| )(ids?|[a-z]*(user|item|movie|seg|group|session|product|shop|ad)ids?|[a-z]?uid|[cp]id|code|sku|zip|user|item|customer|brand|category|campaign|occupation)( \d+)?$|^id /,
  time: /(^| )(timestamp|time stamp|time|datetime|date|ts|at)$/,
  sequence: /(^| )(seq|sequences?|hist|history|recent)( |$)/,
  set: /(^| )(tags?|genres?|keywords?|categories|topics?|interests?)( |$)/,
  label: /^(labels?|target)( \d+)?$/,
  outcome: /^((is|has) )?(y|clk|click(ed)?|conversion|converted|purchased?|buy|bought|liked?|install(ed)?)$/,
  rating: /^(rating|stars)$/,
};

/** Whether the words of a column's name suggest this. `userId`, `user_id` and `USER-ID` have the same words. */
export function nameSuggests(hint: keyof typeof HINTS, name: string): boolean {
  const words = name.replaceAll(/([a-z])([A-Z\d])/g, '$1 $2').toLowerCase();
  return HINTS[hint].test(words.replaceAll(/[^a-z\d]+/g, ' ').trim());
}
