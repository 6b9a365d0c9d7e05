import { createEncoder, fit, loadEncoder } from 'serrate';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { collect } from '../support/batch-columns.ts';
import { assertRefused } from '../support/refusals.ts';
import { assertSampled, valuesOf, warningsOf } from '../support/sampling-assertions.ts';
import { arrowOf, EVAL, edgesSpec, identity, numbersFrom, rowsOf, TRAIN } from '../support/sampling-specs.ts';
import { assertDistribution, evenly, independentPairs } from '../support/sampling-statistics.ts';
import { scratchFile, scratchPath } from '../support/scratch.ts';
import { testEveryVariant } from '../support/variants.ts';

const CPU = { device: 'cpu' };
const threeEdges = { lhs: [5, 8, 6], rhs: [7, 2, 9], rel: [0, 1, 2] };
const edgesOf = (relations) => relations.map((rel, edge) => ({ lhs: edge, rel, rhs: edge }));

/** For each relation in order, `{ edges, left, right }`: each edge's donors. Checks the layout of the pairs on the way. */
function donorsOf({ relations, negativeEdges }, count, fewestEdges = 1) {
  let at = 0;
  const groups = [...new Set(relations)]
    .sort()
    .map((relation) => [...relations.keys()].filter((edge) => relations[edge] === relation));
  const read = (edges, donorSide) =>
    edges.map((edge) =>
      numbersFrom(0, count).map(() => {
        const pair = negativeEdges.subarray(at, at + 2);
        at += 2;
        assert.is(pair[1 - donorSide], edge, `the receiving edge of pair ${at / 2 - 1}`);
        return pair[donorSide];
      }),
    );
  const donors = groups
    .filter(({ length }) => length >= fewestEdges)
    .map((edges) => ({ edges, left: read(edges, 0), right: read(edges, 1) }));
  assert.is(negativeEdges.length, at);
  return donors;
}

/** `donors` is some order of `edges`, repeated as needed. */
function assertCycles(donors, edges) {
  assert.is(new Set(donors).size, Math.min(donors.length, edges.length), `${donors} from ${edges}`);
  for (const [at, donor] of donors.entries()) {
    assert.ok(edges.includes(donor) && donor === donors[at % edges.length], `${donors} from ${edges}`);
  }
}

testEveryVariant('each edge has two slots, and every table is a key', async (options) => {
  const encoder = await createEncoder(edgesSpec(), options);
  const named = scratchFile('edges.csv', 'rel,lhs,rhs\nbuys,5,7\nsuits,8,2\n2,6,9\n');
  const batches = [
    await encoder.encode(arrowOf(threeEdges), TRAIN),
    encoder.encodeSync(rowsOf(threeEdges), EVAL),
    ...(await collect(encoder.batches(named))),
  ];
  for (const { rows, sparse, relations, labels, sampleWeights, negativeEdges } of batches) {
    assert.equal([rows, sparse.keys, sparse.stride], [3, ['user', 'item', 'tag'], 6]);
    assert.equal(sparse.values, Int32Array.of(5, 2, 6, 9, 7, 8));
    assert.equal([...sparse.lengths], [1, 0, 0, 1, 1, 1, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    assert.equal([...sparse.offsets], [0, 1, 1, 1, 2, 3, 4, 4, 5, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6]);
    assert.equal(
      [sparse.lengthPerKey, sparse.offsetPerKey],
      [
        [4, 2, 0],
        [0, 4, 6, 6],
      ],
    );
    assert.equal([relations, negativeEdges], [Int32Array.of(0, 1, 2), undefined]);
    assert.equal([labels.label, sampleWeights.weight], [BigInt64Array.of(1n, 1n, 1n), Float32Array.of(1, 1, 1)]);
  }
  assert.equal({ ...encoder.tableSizes }, { user: 100, item: 100, tag: 100, relations: 3 });
  assert.equal(encoder.decode('relations', [2, 0]), ['follows', 'buys']);
});

testEveryVariant('a short last batch has its own stride', async (options) => {
  const [, last] = await collect(
    (await createEncoder(edgesSpec(), options)).batches(arrowOf(threeEdges), { batchSize: 2 }),
  );
  assert.equal(
    [last.rows, last.sparse.stride, [...last.sparse.lengths], [...last.sparse.values]],
    [1, 2, [1, 1, 0, 0, 0, 0], [6, 9]],
  );
});

testEveryVariant('label and weight columns are read where they exist, under any names', async (options) => {
  const encode = async (spec, columns, mode = 'train') =>
    (await createEncoder(spec, options)).encode(arrowOf(columns), { mode });
  const given = await encode(edgesSpec(), { ...threeEdges, label: [0, 1, 3], weight: [0.5, 2, 0] });
  assert.equal(
    [given.labels.label, given.sampleWeights.weight],
    [BigInt64Array.of(0n, 1n, 3n), Float32Array.of(0.5, 2, 0)],
  );

  const columns = { lhs: 'from', rel: 'how', rhs: 'to', label: 'real' };
  const renamed = await encode(edgesSpec({ columns }), { from: [1], how: [1], to: [2], real: [0] });
  assert.equal([[...renamed.sparse.values], renamed.labels.label], [[2, 1], BigInt64Array.of(0n)]);

  const soft = await encode(edgesSpec({}, { labels: ['label'] }), { ...threeEdges, label: ['0.5', '1', '0'] });
  assert.equal(soft.labels.label, Float32Array.of(0.5, 1, 0));
  assert.equal(Object.keys((await encode(edgesSpec(), threeEdges, 'predict')).labels), []);
  await assertRefused(() => encode(edgesSpec({ columns: { label: 'real' } }), threeEdges), {
    code: 'BAD_DATA',
    words: ['real'],
  });
});

testEveryVariant('ids past int32 need int64, and are then exact', async (options) => {
  const edges = { tables: [{ name: 'node', size: 2 ** 40 }], relations: [{ name: 'links', lhs: 'node', rhs: 'node' }] };
  const encoder = await createEncoder({ edges, idType: 'int64' }, options);
  assert.equal(
    (await encoder.encode({ lhs: 2 ** 31, rel: 0, rhs: 2 ** 40 - 1 })).sparse.values,
    BigInt64Array.of(2n ** 31n, 2n ** 40n - 1n),
  );
  await assertRefused(() => createEncoder({ edges }, options), { code: ['BAD_SPEC', 'LIMIT'], words: ['int64'] });
});

testEveryVariant(
  'a missing node, an id outside its own table and an unknown relation are bad rows',
  async (options) => {
    const tables = [
      { name: 'user', size: 10 },
      { name: 'item', size: 100 },
    ];
    const encoder = await createEncoder(edgesSpec({ tables }), options);
    const good = { lhs: 9, rel: 0, rhs: 99 };
    const cases = [
      [{ lhs: 10 }, 'lhs', '10'],
      [{ rel: 1 }, 'rhs', '99'],
      [{ rhs: -1 }, 'rhs', '-1'],
      [{ rhs: 2 ** 32 + 1 }, 'rhs', '4294967297'],
      [{ lhs: null }, 'lhs', /missing/],
      [{ rel: null }, 'rel', /missing/],
      [{ rel: -1 }, 'rel', '-1'],
      [{ rel: 3 }, 'rel', '3'],
      [{ rel: 2e9 }, 'rel', '2000000000'],
      [{ rel: 'sells' }, 'rel', 'sells'],
    ];
    for (const [change, column, word] of cases) {
      await assertRefused(() => encoder.encode([good, { ...good, ...change }]), {
        code: 'BAD_DATA',
        row: 1,
        column,
        words: [word],
      });
    }
    const loader = encoder.batches(arrowOf({ lhs: [1, 10, 2, 3], rel: [0, 0, 7, 1], rhs: [50, 1, 1, 4] }), {
      onBadRow: 'skip',
    });
    await warningsOf(async () => assert.equal([...(await collect(loader))[0].sparse.values], [1, 4, 50, 3]));
    assert.is(loader.stats.badRows, 2);
  },
);

testEveryVariant('each table without a size is fitted on the slots that use it', async (options) => {
  const spec = edgesSpec({ tables: [{ name: 'user' }, { name: 'item' }] });
  const source = arrowOf({
    lhs: ['ann', 'hat', 'bo', 'bo'],
    rel: ['buys', 'suits', 'follows', 'buys'],
    rhs: ['hat', 'bo', 'cy', 'cap'],
  });
  const encoder = await fit(spec, source, options);
  assert.equal({ ...encoder.tableSizes }, { user: 5, item: 4, relations: 3 });
  assert.equal(
    [encoder.decode('user', [2, 3, 4]), encoder.decode('item', [2, 3])],
    [
      ['bo', 'ann', 'cy'],
      ['hat', 'cap'],
    ],
  );
  const batch = await encoder.encode(rowsOf({ lhs: ['hat', 'cy'], rel: ['buys', 'buys'], rhs: ['cap', 'new'] }));
  assert.equal(
    [valuesOf(batch, 'user'), valuesOf(batch, 'item')],
    [
      [1, 4],
      [3, 1],
    ],
  );
  await assertRefused(() => createEncoder(spec, options), { code: 'BAD_SPEC', words: ['fit'] });
});

test('extend deals new nodes to the tables of their relations, and adds none to a list of relations', async () => {
  const spec = edgesSpec({ tables: [{ name: 'user' }, { name: 'item' }] });
  const extend = await fit(spec, arrowOf({ lhs: ['ann'], rel: ['buys'], rhs: ['hat'] }), CPU);
  const extendedBy = (rel) => fit(spec, arrowOf({ lhs: ['cap'], rel: [rel], rhs: ['bo'] }), { ...CPU, extend });
  const extended = await extendedBy('suits');
  assert.equal(
    [extended.decode('user', [2, 3]), extended.decode('item', [2, 3])],
    [
      ['ann', 'bo'],
      ['hat', 'cap'],
    ],
  );
  await assertRefused(() => extendedBy('sells'), { code: 'BAD_DATA', row: 0, column: 'rel', words: ['sells'] });
});

testEveryVariant('named and numbered tables mix', async (options) => {
  const spec = edgesSpec({ tables: [{ name: 'user', size: 10 }, { name: 'item' }] });
  const source = scratchFile('edges.csv', 'lhs,rel,rhs\n7,buys,hat\n500,suits,3\n4,follows,5\n1,buys,hat\n');
  const [batch] = await collect((await fit(spec, source, options)).batches(source));
  assert.equal(
    [valuesOf(batch, 'user'), valuesOf(batch, 'item')],
    [
      [7, 3, 4, 5, 1],
      [2, 3, 2],
    ],
  );
});

testEveryVariant(
  'fitted relations count from 0 by falling count, and outlast saving and extending',
  async (options) => {
    const spec = {
      edges: { tables: [{ name: 'entity' }], relations: { lhs: 'entity', rhs: 'entity' }, negatives: { count: 2 } },
    };
    const source = arrowOf({ lhs: ['a', 'b', 'a'], rel: ['in', 'near', 'near'], rhs: ['b', 'c', 'b'] });
    const encoder = await fit(spec, source, options);
    const batch = await encoder.encode(source, TRAIN);
    assert.equal(
      [[...batch.relations], [...batch.sparse.values]],
      [
        [1, 0, 0],
        [3, 2, 2, 4, 3, 2],
      ],
    );
    assert.equal({ ...encoder.tableSizes }, { entity: 5, relations: 2 });

    const folder = scratchPath('encoder');
    await encoder.save(folder);
    assertSampled(await (await loadEncoder(folder, options)).encode(source, TRAIN), batch);

    const later = arrowOf({ lhs: ['d'], rel: ['over'], rhs: ['a'] });
    await assertRefused(() => encoder.encode(later), { code: 'BAD_DATA', row: 0, column: 'rel', words: ['over'] });
    const extended = await fit(spec, later, { ...options, extend: encoder });
    assert.equal(
      [extended.decode('relations', [0, 1, 2]), extended.decode('entity', [3, 5])],
      [
        ['near', 'in', 'over'],
        ['a', 'd'],
      ],
    );
  },
);

testEveryVariant("a relation's edges share donors: its edges shuffled, and repeated as needed", async (options) => {
  const encoder = await createEncoder(edgesSpec({ negatives: { count: 3 } }), options);
  for (const relations of [[0, 0], [2, 0, 2, 2, 1, 2, 0, 2, 2], [1]]) {
    const batch = await encoder.encode(edgesOf(relations), EVAL);
    assert.is(batch.negativeEdges.length, 2 * 2 * relations.length * 3);
    for (const { edges, left, right } of donorsOf(batch, 3)) {
      for (const side of [left, right]) {
        assertCycles(side[0], edges);
        assert.equal(
          side,
          edges.map(() => side[0]),
        );
      }
    }
  }
  for (const mode of ['predict', undefined])
    assert.not.ok(encoder.encodeSync(edgesOf([0, 0]), { mode }).negativeEdges?.length);
});

testEveryVariant('with excludeSelf an edge passes over itself, and a lone edge gives no pairs', async (options) => {
  const encoder = await createEncoder(edgesSpec({ negatives: { count: 3, excludeSelf: true } }), options);
  const batch = await encoder.encode(edgesOf([2, 0, 2, 2, 1, 2, 0, 2, 2]), TRAIN);
  for (const { edges, left, right } of donorsOf(batch, 3, 2)) {
    for (const side of [left, right]) {
      for (const [at, edge] of edges.entries())
        assertCycles(
          side[at],
          edges.filter((other) => other !== edge),
        );
      assert.is(new Set(side.flat()).size, Math.min(edges.length, 3 + 1));
    }
  }
  assert.is((await encoder.encode(edgesOf([0, 1]), TRAIN)).negativeEdges.length, 0);
});

test('every order of donors is as likely, independently for each side and relation', async () => {
  const encoder = await createEncoder(edgesSpec({ negatives: { count: 3 } }), CPU);
  const source = arrowOf({
    lhs: Array(9000).fill(0),
    rel: numbersFrom(0, 9000).map((edge) => Number(edge % 6 > 2)),
    rhs: Array(9000).fill(0),
  });
  const donors = (await collect(encoder.batches(source, { batchSize: 6 }))).map((batch) => donorsOf(batch, 3));
  const orders = independentPairs(evenly(['012', '021', '102', '120', '201', '210']));
  const spell = (side) => side[0].map((edge) => edge % 3).join('');
  assertDistribution(
    donors.map(([{ left, right }]) => `${spell(left)},${spell(right)}`),
    orders,
  );
  assertDistribution(
    donors.map(([first, second]) => `${spell(first.left)},${spell(second.left)}`),
    orders,
  );
});

test('mistakes in edges are named', async () => {
  const user = { name: 'user', size: 5 };
  const cases = [
    [edgesSpec({ tables: [user] }), 'item'],
    [edgesSpec({ tables: [user, user, { name: 'item', size: 5 }] }), 'user'],
    [edgesSpec({ relations: Array(2).fill({ name: 'knows', lhs: 'user', rhs: 'user' }) }), 'knows'],
    [edgesSpec({ negatives: { count: 0 } }), 'count'],
    [edgesSpec({ negatives: { count: 1, global: 2 } }), 'global'],
    [edgesSpec({}, { features: [identity('user')] }), 'features'],
    [edgesSpec({}, { mask: { probability: 0.5 } }), 'mask'],
  ];
  for (const [spec, word] of cases)
    await assertRefused(() => createEncoder(spec, CPU), { code: 'BAD_SPEC', words: [word] });
  const encoder = await createEncoder(edgesSpec(), CPU);
  for (const option of [{ debug: true }, { features: ['user'] }]) {
    await assertRefused(() => encoder.encode(rowsOf(threeEdges), option), {
      code: 'BAD_OPTION',
      words: Object.keys(option),
    });
  }
});

test.run();
