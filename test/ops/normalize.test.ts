import { fit } from 'serrate';
import { test } from 'uvu';
import { columnOf } from '../support/arrow-tables.ts';
import { testExamples, testFaults } from '../support/examples.ts';
import { assertRefused } from '../support/refusals.ts';
import { denseSpec } from '../support/single-feature.ts';
import { testEveryVariant } from '../support/variants.ts';

const numbers = (normalize, cells, dense, keys) => ({
  spec: denseSpec({ normalize, ...keys }),
  type: 'float64',
  cells,
  dense,
});
const wide = denseSpec({ width: 2, separator: '|', fill: [0, -1] });

testExamples({
  'log10 gives its default up to the threshold': numbers(
    { method: 'log10', threshold: 1, default: -9 },
    [1000, 1],
    [3, -9],
  ),
  'log10 has a threshold of 1e-10 and a default of -10': numbers(
    { method: 'log10' },
    [1e-9, 1e-11, -1],
    [-9, -10, -10],
  ),
  'zscore takes given statistics': numbers({ method: 'zscore', mean: 10, std: 4 }, [12], [0.5]),
  'zscore fits the population deviation': numbers({ method: 'zscore' }, [1, 3], [-1, 1]),
  'zscore of a constant is 0': numbers({ method: 'zscore' }, [7, 7, 7], [0, 0, 0]),
  'zscore of a constant that no float holds is 0': numbers({ method: 'zscore' }, [0.1, 0.1, 0.1], [0, 0, 0]),
  'zscore keeps a small spread around a large mean': numbers({ method: 'zscore' }, [1e15 + 1, 1e15 + 3], [-1, 1]),
  'zscore copes with squares past float64': numbers({ method: 'zscore' }, [1e300, -1e300], [1, -1]),
  'zscore copes with squares below float64': numbers({ method: 'zscore' }, [1e-300, -1e-300], [1, -1]),
  'minmax does not clamp': numbers({ method: 'minmax', min: 2, max: 10 }, [4, 18, 0], [0.25, 2, -0.25]),
  'minmax of a constant is 0': { ...numbers({ method: 'minmax' }, [7, 9], [0, 0]), training: [7, 7] },
  'statistics are fitted on filled and clipped values': numbers(
    { method: 'minmax' },
    [null, 2, Infinity],
    [0, 0.5, 1],
    {
      fill: -4,
      clip: { max: 8 },
    },
  ),
  'a mean fill is fitted before clipping': numbers(undefined, [0, 0, 12, null], [0, 0, 5, 4], {
    fill: 'mean',
    clip: { max: 5 },
  }),
  'a mean is summed exactly': {
    ...numbers(undefined, [null], [1], { fill: 'mean' }),
    training: [1e30, 3, -1e30],
  },
  'the median of an even count is the mean of the middle two': numbers(
    undefined,
    [9, 1, 2, 5, Number.NaN],
    [9, 1, 2, 5, 3.5],
    { fill: 'median' },
  ),
  'a wide row is filled from an array': {
    spec: wide,
    cells: ['1|2', '', null, 'NA', '|5', '5|'],
    dense: [1, 2, 0, -1, 0, -1, 0, -1, 0, 5, 5, -1],
  },
  'the positions of a wide feature are pooled': {
    spec: denseSpec({ width: 2, fill: 'mean' }),
    type: 'fixedList2<float32>',
    cells: [[1, 8], null, [null, 3]],
    dense: [1, 8, 4, 4, 4, 3],
  },
  'subnormal and large float16 values are read': {
    spec: denseSpec(),
    type: 'float16',
    cells: [2 ** -24, -65504, Number.NaN],
    dense: [2 ** -24, -65504, 0],
  },
});

testFaults({
  'a row that is too wide': { spec: wide, good: '1|2', bad: '1|2|3', words: ['3 values', '"width" is 2'] },
  'a row that is too narrow': { spec: wide, type: 'list<int32>', good: [1, 2], bad: [1], words: ['"width" is 2'] },
  'NaN under fill "error"': {
    spec: denseSpec({ fill: 'error' }),
    type: 'float32',
    good: 1,
    bad: Number.NaN,
    words: ['"fill"'],
  },
  'a zscore past float32': {
    spec: denseSpec({ normalize: { method: 'zscore', mean: 0, std: 1e-30 } }),
    good: '1',
    bad: '1e30',
    words: ['"clip"'],
  },
  'log10 of infinity': {
    spec: denseSpec({ normalize: { method: 'log10' } }),
    type: 'float64',
    good: 1,
    bad: Infinity,
    words: ['"clip"'],
  },
});

for (const fill of ['mean', 'median']) {
  testEveryVariant(`a ${fill} of nulls alone is a fit error`, (options) => {
    const spec = denseSpec({ fill, normalize: { method: 'zscore' } });
    return assertRefused(() => fit(spec, columnOf('float64', [null, null]), options), {
      code: 'BAD_DATA',
      column: 'x',
    });
  });
}

for (const keys of [{ fill: 'mean' }, { normalize: { method: 'zscore' } }, { normalize: { method: 'minmax' } }]) {
  testEveryVariant(`infinity is refused when ${JSON.stringify(keys)} is fitted`, (options) =>
    assertRefused(() => fit(denseSpec(keys), columnOf('float64', [1, Infinity]), options), {
      code: 'BAD_DATA',
      row: 1,
      column: 'x',
    }),
  );
}

test.run();
