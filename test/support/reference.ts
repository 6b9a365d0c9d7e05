// The oracle: fit and encode over plain, valid rows, written for clarity and sharing nothing with the product.
import { assembleDense, assembleLabels, assembleSequences, assembleSparse } from './reference/batch.ts';
import { fitIds } from './reference/ids.ts';
import { fitNumbers } from './reference/numbers.ts';

/** Whether a logarithm or a square root goes into the feature, so that its last bit may differ. */
function isInexact({ normalize: { method, std } = {} }) {
  return method === 'log' || method === 'log10' || (method === 'zscore' && std === undefined);
}

/**
 * What `fit` must give. Its batches have the shape of the product's, and `withinOneUlp`: the dense features whose last
 * bit may differ. `types`, as `tableOf` takes them, says that the rows come as Arrow.
 */
export function fitReference({ features, labels = [], sampleWeights = [], idType = 'int32' }, training = []) {
  const fitted = features.map((feature) => ({
    ...feature,
    ...(feature.kind === 'dense' ? { stepsOf: fitNumbers(feature, training) } : fitIds(feature, training, features)),
  }));

  const encode = (rows, { mode, types, features: names } = {}) => {
    const chosen = fitted.filter(({ name }) => names?.includes(name) ?? true);
    const dense = chosen.filter(({ kind, sequence }) => kind === 'dense' && !sequence);
    const sparse = chosen.filter(({ kind }) => kind === 'sparse');
    const sequences = chosen.filter(({ sequence }) => sequence);
    return {
      rows: rows.length,
      dense: assembleDense(dense, rows),
      sparse: assembleSparse(sparse, rows, idType),
      sequences: assembleSequences(sequences, rows, types),
      labels: assembleLabels(mode === 'predict' ? [] : labels, rows),
      sampleWeights: assembleLabels(mode === 'predict' ? [] : sampleWeights, rows),
      withinOneUlp: chosen.filter(isInexact).map(({ name }) => name),
    };
  };
  const batches = (rows, { batchSize = 8192, ...options } = {}) =>
    Array.from({ length: Math.ceil(rows.length / batchSize) }, (_, index) =>
      encode(rows.slice(index * batchSize, (index + 1) * batchSize), options),
    );
  const sized = fitted.filter(({ tableSize }) => tableSize !== undefined);
  return { tableSizes: Object.fromEntries(sized.map(({ name, tableSize }) => [name, tableSize])), encode, batches };
}
