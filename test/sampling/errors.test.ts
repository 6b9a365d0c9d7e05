import { createEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect } from '../support/batch-columns.ts';
import { assertRefused, errorOf } from '../support/refusals.ts';
import {
  arrowOf,
  clicksOn,
  edgesSpec,
  identity,
  negativeSpec,
  numbersFrom,
  rowsOf,
  sequenceSpec,
  TRAIN,
  tdmSpec,
} from '../support/sampling-specs.ts';
import { FIVE_ITEM_TREE, fullTree, treeTable } from '../support/sampling-trees.ts';
import { scratchFile } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const CPU = { device: 'cpu' };
const items = arrowOf({ item: [1, 2, 3], price: [1, 2, 3], weight: [1, 1, 0] });
const smallTree = { tree: treeTable(FIVE_ITEM_TREE), negativesPerLevel: 1 };
const price = { name: 'price', kind: 'dense' };
const pricedSpec = (sampler) =>
  negativeSpec({ items, count: 1, features: ['item', 'price'], ...sampler }, { features: [identity('item'), price] });
const refusedSpec = (spec, expected) => assertRefused(() => createEncoder(spec, CPU), expected);

testEveryVariant('an input item must be a leaf of the tree', async (options) => {
  const encoder = await createEncoder(tdmSpec(smallTree), options);
  for (const [item, words] of [
    [99, ['99', 'tree']],
    [18, ['18', /leaf/]],
    [15, ['15', /leaf/]],
    [null, [/missing/]],
  ]) {
    const expected = { code: 'BAD_DATA', column: 'item', words };
    await assertRefused(() => encoder.encode(clicksOn([10, item]), TRAIN), { ...expected, row: 1 });
    const file = scratchFile('clicks.csv', `user,item\n1,10\n2,${item ?? ''}\n`);
    await assertRefused(() => collect(encoder.batches(file)), { ...expected, file, line: 3 });
  }
});

testEveryVariant('a join needs an id that the table has, in every mode', async (options) => {
  const encoder = await createEncoder(pricedSpec(), options);
  for (const mode of ['train', 'predict', undefined]) {
    for (const [item, word] of [
      [99, '99'],
      [null, /missing/],
    ]) {
      await assertRefused(() => encoder.encodeSync(clicksOn([1, item]), { mode }), {
        code: 'BAD_DATA',
        row: 1,
        column: 'item',
        words: [word],
      });
    }
  }
  await assertRefused(() => encoder.encode(arrowOf({ user: [1] })), { code: 'BAD_DATA', words: ['item'] });
});

testEveryVariant('nothing left to draw is an error', async (options) => {
  const weighed = { items, weight: 'weight', count: 1 };
  const chain = rowsOf({ item: [0, 1, 2, 3], tree_parent: [null, 0, 1, 1] });
  const cases = [
    [negativeSpec({ items, count: 1 }), clicksOn([1, 2, 3])],
    [negativeSpec(weighed), clicksOn([1, 2])],
    [negativeSpec({ ...weighed, user: 'user', positives: arrowOf({ user: [0], item: [2] }) }), clicksOn([1])],
    [sequenceSpec(weighed), [{ clicks: '3;1;2' }]],
    [tdmSpec({ tree: treeTable(chain), negativesPerLevel: 1 }), clicksOn([2])],
  ];
  for (const [spec, rows] of cases) {
    const encode = async () => (await createEncoder(spec, options)).encode(rows, TRAIN);
    await assertRefused(encode, { code: ['BAD_DATA', 'BAD_SPEC'], words: [/draw/] });
  }
  const loader = (await createEncoder(negativeSpec(weighed), options)).batches(
    arrowOf({ user: [1, 2], item: [1, 2] }),
    { onBadRow: 'skip' },
  );
  await assertRefused(() => collect(loader), { code: 'BAD_DATA', words: [/draw/] });
});

test('a bad table is refused at its row', async () => {
  const cases = [
    ['7,9,1', ['7']],
    ['7,1,2', ['7']],
    ['9,1,-0.5', ['-0.5'], 'weight'],
    ['9,1,NaN', [], 'weight'],
    ['9,1,inf', [], 'weight'],
    ['9,1,', [], 'weight'],
    ['9,free,1', ['free'], 'price'],
    [',1,1', [/missing/], 'item'],
  ];
  for (const [line, words, column] of cases) {
    const file = scratchFile('items.csv', `item,price,weight\n7,1,1\n8,2,1\n${line}\n`);
    await refusedSpec(pricedSpec({ items: file, weight: 'weight' }), {
      code: 'BAD_DATA',
      file,
      words,
      ...(column && { column, line: 4 }),
    });
  }
});

test('a table needs rows, weight and every column that the sampler names', async () => {
  const code = ['BAD_DATA', 'BAD_SPEC'];
  await refusedSpec(pricedSpec({ items: scratchFile('items.csv', 'item,price\n') }), { code, words: [/items|table/] });
  await refusedSpec(pricedSpec({ items: arrowOf({ item: [1], price: [0] }), weight: 'price' }), {
    code,
    words: [/weight|draw/],
  });
  await refusedSpec(pricedSpec({ items: arrowOf({ item: [1] }) }), { code, words: ['price'] });
  await refusedSpec(pricedSpec({ weight: 'share' }), { code, words: ['share'] });
  await refusedSpec(tdmSpec({ ...smallTree, tree: items }), { code, words: ['tree_parent'] });
  await refusedSpec(pricedSpec({ items: `${scratchFile('items.csv', '')}.lost` }), {
    code: 'IO',
    words: ['items.csv.lost'],
  });
});

test('a hard edge to an unknown item is refused', () => {
  const hard = { edges: arrowOf({ user: [1, 1], item: [2, 99] }), count: 1 };
  return refusedSpec(negativeSpec({ items, count: 1, user: 'user', hard }), { code: 'BAD_DATA', words: ['99'] });
});

test('what is no tree is refused, naming a node', async () => {
  const cases = [
    [{ item: [50, 51, 52, 61, 62], tree_parent: [null, 50, 50, 62, 61] }, [/cycle/, /6[12]/]],
    [{ item: [50, 51, 52, 61], tree_parent: [null, 50, 50, 61] }, [/cycle/, '61']],
    [{ item: [61, 62], tree_parent: [62, 61] }, [/cycle|root/]],
    [{ item: [50, 51, 60, 61], tree_parent: [null, 50, null, 60] }, [/root/, '60']],
    [{ item: [50, 51, 52], tree_parent: [null, 50, 77] }, [/parent/, '77']],
    [{ item: [50, 51, 52, 53, 54], tree_parent: [null, 50, 50, 51, 51] }, [/leaf|leaves/, '52']],
    [{ item: [50, 51, 52, 53, 54, 53], tree_parent: [null, 50, 50, 51, 52, 52] }, ['53']],
  ];
  for (const [columns, words] of cases) {
    await refusedSpec(tdmSpec({ tree: arrowOf(columns), negativesPerLevel: 1 }), { code: 'BAD_DATA', words });
  }
  const negative = fullTree(2, 2).map((node) => ({ ...node, tree_weight: 1 - node.item }));
  await refusedSpec(tdmSpec({ tree: treeTable(negative, { tree_weight: 'float64' }), negativesPerLevel: 1 }), {
    code: 'BAD_DATA',
    words: ['tree_weight', '-1'],
  });
});

test("negativesPerLevel needs a count for each level, and the root's is 0", async () => {
  for (const [negativesPerLevel, word] of [
    [[0, 1, 1], /\b4\b/],
    [[0, 1, 1, 1, 1], /\b4\b/],
    [[1, 1, 1, 1], /root/],
  ]) {
    await refusedSpec(tdmSpec({ ...smallTree, negativesPerLevel }), {
      code: 'BAD_SPEC',
      words: ['negativesPerLevel', word],
    });
  }
});

test('mistakes in a sampler or a mask are named', async () => {
  const negatives = (sampler, more) => negativeSpec({ items, count: 1, ...sampler }, more);
  const sequences = (sampler, features) => ({
    ...sequenceSpec({ items, count: 1, ...sampler }),
    ...(features && { features }),
  });
  const cross = { name: 'pair', kind: 'sparse', columns: ['user', 'item'], ids: { method: 'hash', buckets: 9 } };
  const cases = [
    [negatives({ features: ['colour'] }), 'colour'],
    [negatives({ features: [] }), 'features'],
    [negatives({ count: -1 }), 'count'],
    [negatives({ count: 0 }), 'count'],
    [negatives({ positives: items }), 'user'],
    [negatives({ hard: { edges: items, count: 1 } }), 'user'],
    [negatives({ type: 'popular' }), 'type'],
    [negatives({ items: 7 }), 'items'],
    [negatives({}, { features: [identity('user'), identity('item'), cross] }), 'cross'],
    [negatives({}, { mask: { probability: 1.5 } }), 'probability'],
    [tdmSpec({ ...smallTree, evalCount: 1 }), 'evalCount'],
    [tdmSpec({ ...smallTree, keepRatio: 0.5, levelWeights: 'geometric' }), 'levelWeights'],
    [sequences({ history: 'views' }), 'views'],
    [sequences({}, [identity('clicks'), identity('item')]), 'clicks'],
    [sequences({}, [identity('clicks', { sequence: {}, separator: '|' }), identity('item')]), 'clicks'],
    [sequences({ aligned: ['price'] }, [identity('clicks', { sequence: {} }), identity('item'), price]), 'price'],
    [sequences({ features: ['item', 'clicks'] }), 'history'],
    [{ features: [{ ...price, fill: 'error', maskable: true }], mask: { probability: 0.5 } }, 'maskable'],
    [edgesSpec({}, { sampler: negatives().sampler }), 'sampler'],
  ];
  for (const [spec, word] of cases) await refusedSpec(spec, { code: 'BAD_SPEC', words: [word] });

  const encoder = await createEncoder(negatives(), CPU);
  for (const option of [{ step: -1 }, { seed: 0.5 }, { epoch: 'first' }]) {
    await assertRefused(() => encoder.encode(clicksOn([1]), { ...TRAIN, ...option }), {
      code: 'BAD_OPTION',
      words: Object.keys(option),
    });
  }
});

testEveryVariant('an expansion past int32 offsets is refused before its memory is taken', async (options) => {
  const longList = numbersFrom(0, 100_000).join(';');
  const withViews = { features: [identity('item'), identity('views', { sequence: {} })] };
  const longItems = arrowOf({ item: [1, 2], views: ['1', longList] });
  const cases = [
    [negativeSpec({ items, count: 2 ** 31 - 1 }), clicksOn([1])],
    [negativeSpec({ items: longItems, features: ['item', 'views'], count: 30_000 }, withViews), [{ item: 1 }]],
    [
      tdmSpec({ tree: treeTable(fullTree(2, 8)), negativesPerLevel: 4096 }, withViews),
      [{ item: 200, views: longList }],
    ],
    [tdmSpec({ tree: treeTable(fullTree(2, 10)), negativesPerLevel: 4096 }), clicksOn(Array(60_000).fill(600))],
    [sequenceSpec({ items, count: 2 ** 30 }), [{ clicks: '1;1;1' }]],
    [edgesSpec({ negatives: { count: 2 ** 30 } }), rowsOf({ lhs: [1, 2], rel: [0, 0], rhs: [3, 4] })],
  ];
  for (const [spec, rows] of cases) {
    const peakKilobytes = process.resourceUsage().maxRSS;
    await assertRefused(async () => (await createEncoder(spec, options)).encode(rows, TRAIN), {
      code: 'LIMIT',
      words: [/int32/],
    });
    assert.ok(process.resourceUsage().maxRSS - peakKilobytes < 200_000, 'the peak of memory grew by 200 MB');
  }
});

test('an error advises onBadRow only where there is that option', async () => {
  const features = [identity('item'), { name: 'price', kind: 'dense' }];
  const sampler = {
    type: 'negative',
    items: arrowOf({ item: [1], price: [2] }),
    id: 'item',
    features: ['item', 'price'],
    count: 1,
  };
  const encoder = await createEncoder({ features, sampler });
  const rows = arrowOf({ item: [1, 77] });
  for (const encode of [() => encoder.encode(rows), () => encoder.encodeSync(rows)])
    assert.not.match((await errorOf(encode)).message, 'onBadRow');
  assert.match(
    (await errorOf(() => collect(encoder.batches(rows)))).message,
    /"?77"? is not in the item table.*onBadRow/,
  );
  assert.is((await collect(encoder.batches(rows, { onBadRow: 'skip' })))[0].rows, 1);
  assert.is((await encoder.encode(arrowOf({ item: [1, 77], price: [2, 3] }))).rows, 2);
});

test.run();
