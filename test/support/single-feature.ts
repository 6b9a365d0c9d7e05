// Specs with one feature, `x`, which is the column that `columnOf` makes.

export const denseSpec = (options) => ({ features: [{ name: 'x', kind: 'dense', ...options }] });
export const sparseSpec = (options) => ({ features: [{ name: 'x', kind: 'sparse', ...options }] });
