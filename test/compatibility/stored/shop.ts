// The made-up shop behind the encoders that sample, and `tree`. Stored fixtures were made from it: only add.

export const SHOP_FILES = {
  'items.csv': 'item,category,price,stock\n10,b,2,1\n11,a,4,0\n12,b,6,0\n13,a,12,3\n',
  'liked.csv': 'user,item\nann,11\nann,12\nbob,13\n',
  'hard.csv': 'user,item,weight\nann,12,1\nann,13,5\nann,11,3\n',
  'orders.csv': `click,user,item,seen\n${[10, 10, 10, 10, 11, 11, 12, 13]
    .map((item, row) => `1,${row < 5 ? 'ann' : 'bob'},${item},10;${item}\n`)
    .join('')}`,
  'request.csv': 'click,user,item\n1,ann,13\n',
  'graph.csv': 'lhs,rel,rhs\nann,buys,3\nbob,follows,ann\ncy,follows,ann\ncy,buys,0\n',
};

export const TREE_OPTIONS = { id: 'item', category: 'category', numeric: ['price'] };

const user = { name: 'user', kind: 'sparse' };
const item = { name: 'item', kind: 'sparse', ids: { method: 'identity' } };
const features = [user, item, { name: 'category', kind: 'sparse' }, { name: 'price', kind: 'dense' }];
const fed = { id: 'item', features: ['item', 'category', 'price'] };

export const SHOP_SPECS = {
  negative: {
    labels: ['click'],
    features,
    sampler: {
      type: 'negative',
      items: 'items.csv',
      ...fed,
      count: 3,
      weight: { countPower: 1 },
      user: 'user',
      positives: 'liked.csv',
      hard: { edges: 'hard.csv', count: 2 },
    },
  },
  sequence: {
    features: [{ ...item, name: 'seen', sequence: { maxLength: 4 } }, item],
    sampler: {
      type: 'sequence',
      items: 'items.csv',
      id: 'item',
      features: ['item'],
      history: 'seen',
      count: 2,
      weight: 'stock',
    },
  },
  tdm: { labels: ['click'], features, sampler: { type: 'tdm', tree: 'tree', ...fed, negativesPerLevel: [0, 1, 3] } },
};

export const GRAPH_SPEC = {
  edges: {
    tables: [{ name: 'user' }, { name: 'item', size: 4 }],
    relations: [
      { name: 'buys', lhs: 'user', rhs: 'item' },
      { name: 'follows', lhs: 'user', rhs: 'user' },
    ],
    negatives: { count: 1, excludeSelf: true },
  },
};
