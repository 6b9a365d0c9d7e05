// The spec's keys with what its types cannot show: defaults and limits.
import { createRequire } from 'node:module';

/** Those that are walked, and prose. Every other keyword is a fact. */
const STRUCTURE = ['properties', 'required', 'items', 'anyOf', 'oneOf', 'type', 'enum', 'const', 'description'];

function tagOf({ properties = {}, required = [] }) {
  const fixed = required.find((key) => properties[key].const !== undefined);
  return fixed ? `${fixed}=${properties[fixed].const}` : String(required.toSorted());
}

function* factsOf(path, schema, mark = '') {
  const { properties = {}, required = [], items, anyOf, oneOf, type = [] } = schema;
  const choices = (schema.enum ?? (schema.const && [schema.const]))?.map((choice) => JSON.stringify(choice));
  for (const value of choices ?? [type].flat()) yield [path + mark, value];
  for (const [keyword, value] of Object.entries(schema)) {
    const isImplied =
      keyword === 'additionalProperties' ? value === false : Math.abs(value) === Number.MAX_SAFE_INTEGER;
    if (!STRUCTURE.includes(keyword) && !isImplied) yield [path + mark, `${keyword} ${JSON.stringify(value)}`];
  }
  for (const [key, inner] of Object.entries(properties)) {
    yield* factsOf(`${path}.${key}`, inner, required.includes(key) ? '' : '?');
  }
  if (items) yield* factsOf(`${path}[]`, items);
  for (const one of anyOf ?? oneOf ?? []) yield* factsOf(one.properties ? `${path}{${tagOf(one)}}` : path, one, mark);
}

export function specFacts() {
  const { $schema: _draft, title: _title, ...schema } = createRequire(import.meta.url)('serrate/spec.schema.json');
  return [...factsOf('spec', schema)];
}
