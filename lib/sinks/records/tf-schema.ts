export interface SchemaFeature {
  name: string;
  type: 'int64' | 'float32';
  /** Null for a list of any length. */
  shape: number[] | null;
}

/** As protobuf's text format quotes it: bytes outside printable ASCII are in octal. */
function quoted(text: string): string {
  const escaped = Buffer.from(text)
    .toString('latin1')
    .replace(/["\\]/g, '\\$&')
    .replace(/[^ -~]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
  return `"${escaped}"`;
}

function block(name: string, lines: string[]): string[] {
  return [`${name} {`, ...lines.map((line) => `  ${line}`), '}'];
}

/** tensorflow-metadata's `Schema` as text, in the form that tf.Transform writes. */
export function schemaText(features: readonly SchemaFeature[]): string {
  const lines = features.flatMap(({ name, type, shape }) => {
    const dims = shape?.flatMap((size) => block('dim', [`size: ${size}`]));
    const fixed = dims ? [...block('presence', ['min_fraction: 1.0']), ...block('shape', dims)] : [];
    return block('feature', [`name: ${quoted(name)}`, `type: ${type === 'int64' ? 'INT' : 'FLOAT'}`, ...fixed]);
  });
  return lines.map((line) => `${line}\n`).join('');
}
