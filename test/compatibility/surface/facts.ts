// A surface is a list of facts, each a `[name, value]` pair. As text, a name has one line: `name: value | value`.
// So a wider type or another choice only adds a fact, and anything renamed, narrowed or removed loses one.

export function textOfFacts(facts) {
  const valuesByName = new Map();
  for (const [name, value] of facts) valuesByName.set(name, (valuesByName.get(name) ?? new Set()).add(value));
  const lineOf = (name) => `${name}: ${[...valuesByName.get(name)].sort().join(' | ')}\n`;
  return [...valuesByName.keys()].sort().map(lineOf).join('');
}

function factsIn(text) {
  return text.split('\n').flatMap((line) => {
    const [, name, values] = /^(.*?): (.*)$/.exec(line) ?? [];
    return values?.split(' | ').map((value) => `${name}: ${value}`) ?? [];
  });
}

export function compareFacts(promisedText, currentText) {
  const [promised, current] = [promisedText, currentText].map((text) => new Set(factsIn(text)));
  const notIn = (others, facts) => [...facts].filter((fact) => !others.has(fact));
  return { lost: notIn(current, promised), added: notIn(promised, current) };
}

export function showChanges({ lost, added }) {
  return [...lost.map((fact) => `- ${fact}`), ...added.map((fact) => `+ ${fact}`)].join('\n');
}
