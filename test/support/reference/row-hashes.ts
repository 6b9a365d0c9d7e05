import { murmur64a } from './murmur64a.ts';

const wrap = (value) => BigInt.asUintN(64, value);

/** SplitMix64's value at that place of a stream. */
function mixed(start, place) {
  let bits = wrap(start + BigInt(place + 1) * 0x9e3779b97f4a7c15n);
  bits = wrap((bits ^ (bits >> 30n)) * 0xbf58476d1ce4e5b9n);
  bits = wrap((bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
  return bits ^ (bits >> 31n);
}

const rowHashOf = (name, row) => mixed(murmur64a(Buffer.from(name)), row);

export const randomOf = (name, row, seed = 0) => Number(mixed(rowHashOf(name, row), seed) >> 11n) / 2 ** 53;
export const foldOf = (name, row, folds) => Number((rowHashOf(name, row) * BigInt(folds)) >> 64n);
