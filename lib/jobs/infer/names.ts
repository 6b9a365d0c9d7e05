const HINTS = {
  id: /(^| )(ids?|[a-z]*(user|item|movie|seg|group|session|product|shop|ad)ids?|[a-z]?uid|[cp]id|code|sku|zip|user|item|customer|brand|category|campaign|occupation)( \d+)?$|^id /,
  /** Integers under such a name stand for categories. */
  code: /(^| )(type|kind|class|cat|cate|status|pos|slot|gender|genre|channel|platform|os|browser|model|country|region|city)( \d+)?$/,
  quantity:
    /(^| )(price|cost|amount|revenue|count|cnt|num|total|sum|qty|quantity|duration|score|length|width|height|size|year|days|seconds|ms)( |$)/,
  /** It names the row itself. */
  row: /^(id|idx|index|unnamed 0|index level 0|uuid|row( ?(id|no|num|number))?|(impression|imp|request|event|log|sample|instance|record|transaction|display|click) ?id)$/,
  time: /(^| )(timestamp|time stamp|time|datetime|date|ts|at)$/,
  calendar: /(^| )(hour|day|date|dt|ds|time|datetime)$/,
  sequence: /(^| )(seq|sequences?|hist|history|histories|recent)( |$)/,
  set: /(^| )(tags?|genres?|keywords?|categories|topics?|interests?)( |$)/,
  label: /^(labels?|target)( \d+)?$/,
  outcome: /^((is|has) )?(y|clk|click(ed)?|conversion|converted|purchased?|buy|bought|liked?|install(ed)?)$/,
  rating: /^(rating|stars)$/,
};
/** Those of a label. They are matched against the last field of a path, as in `feedback.click`. */
export const LABEL_HINTS: readonly (keyof typeof HINTS)[] = ['label', 'outcome', 'rating'];
/** Criteo's and Avazu's name for a category. */
const NUMBERED_CATEGORY = /^C\d+$/;

/** RecBole writes a type after each name: `user_id:token`. */
const TYPED_NAME = /^(.+):((?:token|float)(?:_seq)?)$/;
type DeclaredType = 'token' | 'token_seq' | 'float' | 'float_seq';

export function declaredTypeOf(name: string): DeclaredType | undefined {
  return TYPED_NAME.exec(name)?.[2] as DeclaredType | undefined;
}

export function withoutType(name: string): string {
  return TYPED_NAME.exec(name)?.[1] ?? name;
}

/** Whether the words of a column's name suggest this. `userId`, `user_id` and `USER-ID` have the same words. */
export function nameSuggests(hint: keyof typeof HINTS, name: string): boolean {
  if (hint === 'code' && NUMBERED_CATEGORY.test(name)) return true;
  const own = LABEL_HINTS.includes(hint) ? withoutType(name).replace(/^.*\.(?=[a-z])/i, '') : withoutType(name);
  const words = own.replaceAll(/([a-z])([A-Z\d])/g, '$1 $2').toLowerCase();
  return HINTS[hint].test(words.replaceAll(/[^a-z\d]+/g, ' ').trim());
}
