import { fit } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { vocabulary } from '../support/fitted-parts.ts';
import { byName, csv, profileOf } from '../support/profiles.ts';

const items = csv('item,color,tree_parent', 'a,red,root', 'b,red,root', 'c,blue,root', 'root,none,');
const features = [vocabulary('item'), vocabulary('color')];
const table = { id: 'item', features: ['item', 'color'] };
const ofKind = (profile, wanted) => profile.features.find(({ kind }) => kind === wanted);

for (const sampler of [
  { type: 'negative', items, count: 1, ...table },
  { type: 'tdm', tree: items, negativesPerLevel: [0, 1], ...table },
]) {
  test(`a ${sampler.type} sampler's items are looked for in its table, which gives the columns that the input lacks`, async () => {
    const encoder = await fit({ features, labels: ['click'], sampler }, csv('item,click', 'a,1', 'b,1'));
    const profile = await encoder.profile(csv('item', 'a', 'z', 'z', 'c'));
    const { name, unknownRate, unknownKeys, refuses } = ofKind(profile, 'item');
    assert.equal([name, unknownRate, unknownKeys, refuses], ['item', 0.5, [{ key: 'z', count: 2 }], ['unknown']]);
    const { color } = byName(profile);
    assert.equal([color.isFromTable, color.drift, color.values, color.unknownRate], [true, undefined, 4, 0]);

    const own = byName(await encoder.profile(csv('item,color', 'a,green', 'b,red'))).color;
    assert.equal([own.isFromTable, own.unknownKeys], [undefined, [{ key: 'green', count: 1 }]]);
  });
}

test("a sequence sampler's history is profiled with its target, as it was fitted", async () => {
  const seen = vocabulary('seen', { shareWith: 'item' }, { sequence: { maxLength: 2 } });
  const sampler = { type: 'sequence', items, count: 1, history: 'seen', ...table };
  const before = csv('seen', 'a;b;c', 'c;a;a;b');
  const encoder = await fit({ features: [...features, seen], sampler }, before);
  const same = (await encoder.profile(before)).features.find(({ name, kind }) => name === 'seen' && kind === 'sparse');
  assert.equal([same.drift, same.values], [0, 6]);
  const item = ofKind(await encoder.profile(csv('seen', 'a;z;c', 'b')), 'item');
  assert.equal([item.unknownRate, item.unknownKeys], [0.25, [{ key: 'z', count: 1 }]]);
});

test("a graph's tables are profiled over both sides, and unknown relations and ids are reported", async () => {
  const edges = {
    tables: [{ name: 'user' }, { name: 'item', size: 3 }],
    relations: [
      { name: 'buys', lhs: 'user', rhs: 'item' },
      { name: 'follows', lhs: 'user', rhs: 'user' },
    ],
  };
  const before = csv('lhs,rel,rhs', 'ann,buys,1', 'ann,follows,bob', 'bob,buys,2');
  const same = await profileOf({ edges }, before, before);
  assert.equal(
    Object.values(same).map(({ name, drift, values }) => [name, drift, values]),
    [
      ['relations', 0, 3],
      ['user', 0, 4],
      ['item', 0, 2],
    ],
  );
  const after = csv('lhs,rel,rhs', 'cy,follows,cy', 'ann,buys,9', ',buys,1', 'ann,hates,bob');
  const { relations, user, item } = await profileOf({ edges }, before, after);
  assert.equal([relations.unknownKeys, relations.refuses], [[{ key: 'hates', count: 1 }], ['unknown']]);
  assert.equal([user.unknownKeys, user.nullRate, user.refuses], [[{ key: 'cy', count: 2 }], 0.25, ['missing']]);
  assert.equal([item.unknownRate, item.unknownKeys], [0.5, [{ key: '9', count: 1 }]]);
});

test.run();
