const MULTIPLIER = 0xc6a4a7935bd1e995n;
/** The seed of GCC's `std::hash`. */
const SEED = 0xc70f6907n;

const multiply = (value) => BigInt.asUintN(64, value * MULTIPLIER);
const shiftMix = (value) => value ^ (value >> 47n);
const littleEndian = (bytes) => bytes.reduceRight((word, byte) => (word << 8n) | BigInt(byte), 0n);

/** MurmurHash64A of these bytes, as a bigint. */
export function murmur64a(bytes) {
  let hash = SEED ^ multiply(BigInt(bytes.length));
  for (let at = 0; at < bytes.length; at += 8) {
    const word = littleEndian(bytes.subarray(at, at + 8));
    hash = multiply(hash ^ (at + 8 <= bytes.length ? multiply(shiftMix(multiply(word))) : word));
  }
  return shiftMix(multiply(shiftMix(hash)));
}
