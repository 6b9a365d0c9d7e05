// Inputs for parquet_fuzzer.cc to start from: a small file of each type, codec and encoding, and two bytes of settings.
import * as arrow from 'apache-arrow';
import parquet from 'parquet-wasm/node';

const { Field, Int32, List, Struct, Utf8, vectorFromArray } = arrow;
const listOf = (/** @type {arrow.DataType} */ type) => new List(new Field('item', type, true));
const pair = new Struct([new Field('a', new Int32(), true), new Field('b', new Utf8(), true)]);
/** @type {arrow.Struct<{ key: arrow.DataType, value: arrow.DataType }>} */
const entry = new Struct([new Field('key', new Utf8()), new Field('value', new Int32(), true)]);
const texts = ['abc', null, 'abd', '', 'abc', 'a longer text, a longer text, a longer text'];

/** @type {[arrow.DataType, unknown[], (keyof typeof parquet.Encoding)[]][]} */
const COLUMNS = [
  [new arrow.Bool(), [true, null, false, true], ['RLE']],
  [new arrow.Int8(), [1, null, -3, 1], ['DELTA_BINARY_PACKED']],
  [new arrow.Int64(), [1n, null, -(2n ** 62n), 1n], ['DELTA_BINARY_PACKED', 'BYTE_STREAM_SPLIT']],
  [new arrow.Float32(), [0.5, null, 0.5], ['BYTE_STREAM_SPLIT']],
  [new arrow.Decimal(2, 25), [new Uint32Array([5, 0, 1, 0]), null], ['DELTA_BYTE_ARRAY']],
  [new arrow.TimestampMillisecond(), [1000, null], []],
  [new Utf8(), texts, ['DELTA_LENGTH_BYTE_ARRAY', 'DELTA_BYTE_ARRAY']],
  [listOf(listOf(new Utf8())), [[texts, [], null], null, [], [['x']]], []],
  [listOf(pair), [[{ a: 1, b: 'x' }, null], null, [{ a: null, b: null }]], []],
  [new arrow.Map_(new Field('entries', entry)), [new Map([['k', 1]]), null], []],
];
/** @type {(keyof typeof parquet.Compression)[]} */
const CODECS = ['SNAPPY', 'GZIP', 'LZ4', 'LZ4_RAW', 'ZSTD'];

/**
 * @param {arrow.Vector} x
 * @param {(properties: parquet.WriterPropertiesBuilder) => parquet.WriterPropertiesBuilder} choose
 * @returns {Buffer}
 */
function seedOf(x, choose) {
  const properties = new parquet.WriterPropertiesBuilder()
    .setStatisticsEnabled(parquet.EnabledStatistics.None)
    .setWriteBatchSize(2)
    .setDataPageSizeLimit(16)
    .setDictionaryPageSizeLimit(12);
  const table = parquet.Table.fromIPCStream(arrow.tableToIPC(new arrow.Table({ x })));
  return Buffer.concat([parquet.writeParquet(table, choose(properties).build()), Buffer.from([2, 9])]);
}

/** @returns {Buffer[]} */
export function parquetSeeds() {
  const text = vectorFromArray(texts, new Utf8());
  return [
    ...CODECS.map((codec) => seedOf(text, (own) => own.setCompression(parquet.Compression[codec]))),
    ...COLUMNS.flatMap(([type, values, encodings]) => {
      const x = vectorFromArray(values, type);
      const encodedAs = (/** @type {keyof typeof parquet.Encoding} */ name) =>
        seedOf(x, (own) =>
          own
            .setWriterVersion(parquet.WriterVersion.V2)
            .setDictionaryEnabled(false)
            .setEncoding(parquet.Encoding[name]),
        );
      return [seedOf(x, (own) => own), ...encodings.map(encodedAs)];
    }),
  ];
}
