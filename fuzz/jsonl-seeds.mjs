// Inputs for jsonl_fuzzer.cc to start from: the text, and three bytes of settings.
const TEXTS = [
  '{"a":1,"é":"x","z":null}\n{"a":-20.50,"é":null,"z":"y"}\r\n\n{"a":null,"z":"?"}\n{"A":1E2,"É":"\\u00e9\\n"}',
  '\uFEFF{"a": true, "b": {"c": NaN}}\r{"a": "\\ud83d\\ude00", "b.c": -Infinity}\n{"b": {"C": [1, 2]}}\n',
  '{"a":[["x"],[],null],"d":[{"a":1},{"d":[[{"a":2}]]}]}\n{"a":[1],"d":[{"a":[3]}]}\n',
  '{"a":{"k":1,"l":0.5}}\n{"a":[{"key":7,"value":2}]}\n{"a":{}}\n',
  '{"a key that is over thirty-two bytes long":"a value that is over thirty-two bytes long","a":0}\n'.repeat(2),
];

/** @returns {Buffer[]} */
export function jsonlSeeds() {
  return TEXTS.flatMap((text) =>
    [2, 0x81, 0xce].map((choices) => Buffer.concat([Buffer.from(text), Buffer.from([20, choices, 0])])),
  );
}
