/** @import { Batch, Encoder } from 'serrate' */

const LEARNING_RATE = 0.02;
/** Keeps a weight's first step from being a full one, however small its gradient. */
const FIRST_SQUARES = 0.1;

/** Logistic regression, trained a row at a time by Adagrad. It has a bias, and a weight for each number and each id. */
export class Model {
  /** @type {Map<string, number>} Where each sparse feature's weights begin. */
  #firstWeights = new Map();

  /** @param {Encoder} encoder */
  constructor({ spec, tableSizes }) {
    let size = 1;
    for (const feature of spec.features) if (feature.kind === 'dense') size += feature.width;
    for (const [name, ids] of Object.entries(tableSizes)) {
      this.#firstWeights.set(name, size);
      size += ids;
    }
    this.weights = new Float32Array(size);
    /** Adagrad's state: the sum of each weight's squared gradients. */
    this.squares = new Float32Array(size).fill(FIRST_SQUARES);
  }

  /**
   * The chance of a click in each row.
   * @param {Batch} batch
   * @returns {number[]}
   */
  predict(batch) {
    const eachTerm = this.#termsOf(batch);
    return Array.from({ length: batch.rows }, (_, row) => this.#chance(eachTerm, row));
  }

  /** @param {Batch} batch */
  train(batch) {
    const { weights, squares } = this;
    const [labels] = Object.values(batch.labels);
    const eachTerm = this.#termsOf(batch);
    for (let row = 0; row < batch.rows; row++) {
      const error = this.#chance(eachTerm, row) - Number(labels[row]);
      eachTerm(row, (index, value) => {
        const gradient = error * value;
        squares[index] += gradient * gradient;
        weights[index] -= (LEARNING_RATE * gradient) / Math.sqrt(squares[index]);
      });
    }
  }

  /**
   * @typedef {(row: number, visit: (index: number, value: number) => void) => void} EachTerm
   * Visits each weight that a row uses, with the value that it multiplies.
   */

  /**
   * @param {Batch} batch
   * @returns {EachTerm}
   */
  #termsOf({ rows, dense, sparse: { keys, stride, offsets, values } }) {
    const width = dense.values.length / rows;
    const firsts = keys.map((name) => /** @type {number} */ (this.#firstWeights.get(name)));
    return (row, visit) => {
      visit(0, 1);
      for (let column = 0; column < width; column++) visit(1 + column, dense.values[row * width + column]);
      for (let key = 0; key < keys.length; key++) {
        const slot = key * stride + row;
        for (let at = offsets[slot]; at < offsets[slot + 1]; at++) visit(firsts[key] + Number(values[at]), 1);
      }
    };
  }

  /**
   * @param {EachTerm} eachTerm
   * @param {number} row
   * @returns {number}
   */
  #chance(eachTerm, row) {
    let sum = 0;
    eachTerm(row, (index, value) => {
      sum += this.weights[index] * value;
    });
    return 1 / (1 + Math.exp(-sum));
  }
}
