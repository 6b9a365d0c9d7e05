// The test addon reads its hooks from `process.env` whenever an encoder is made or a call starts.

function assign(variables) {
  for (const [name, value] of Object.entries(variables)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = String(value);
  }
}

/** Runs `action` with these variables set (or, where undefined, unset), then restores them. */
export async function withEnvironment(variables, action) {
  const before = Object.fromEntries(Object.keys(variables).map((name) => [name, process.env[name]]));
  assign(variables);
  try {
    return await action();
  } finally {
    assign(before);
  }
}

/** Runs `action` with text read `bytes` at a time and Arrow cut into blocks of `rows`. Undefined is the default. */
export function withBlocks({ bytes, rows }, action) {
  return withEnvironment({ SERRATE_TEST_BLOCK_BYTES: bytes, SERRATE_TEST_BLOCK_ROWS: rows }, action);
}

/** Runs `action` at the default block size, then once with each of `sizes` as both bytes and rows. */
export async function atBlockSizes(sizes, action) {
  for (const size of [undefined, ...sizes]) {
    try {
      await withBlocks({ bytes: size, rows: size }, action);
    } catch (error) {
      error.message += ` [block size ${size ?? 'default'}]`;
      throw error;
    }
  }
}
