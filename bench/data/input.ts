/** Generated rows on disk. `bytes` is what GB/s counts: the text, inflated if need be, or the Arrow data. */
export interface Input {
  path: string;
  rows: number;
  bytes: number;
}

/** What is timed, and a few rows in the same format to warm up on. */
export interface Inputs {
  input: Input;
  warmUp: Input;
}

export interface FittedInputs extends Inputs {
  /** The folder of Serrate's fitted encoder. */
  encoder: string;
}
