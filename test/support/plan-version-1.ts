// What version 1 of the loader's plan gave when it was released.
export const STORED = {
  orders: {
    text: ['2,24,1,23 25,0,7,6 4,3,5,8 9', '13,15,14,12 10,11,18,19 17,21,20,16 22'],
    gzip: ['2,24,1,23 25,0,7,6 4,3,5,8 9', '13,15,14,12 10,11,18,19 17,21,20,16 22'],
    'UTF-16': ['2,24,1,23 25,0,7,6 4,3,5,8 9', '13,15,14,12 10,11,18,19 17,21,20,16 22'],
    tables: ['7,24,6,23 25,5,19,18 16,8,17,20 21', '11,13,12,10 22,9,0,1 15,3,2,14 4'],
    custom: ['2,24,1,23 25,0,7,6 4,3,5,8 9', '13,15,14,12 10,11,18,19 17,21,20,16 22'],
    Parquet: ['2,24,1,23 25,0,7,6 4,3,5,8 16', '20,22,21,19 17,18,11,12 10,14,13,9 15'],
    'Arrow files': ['2,24,1,23 25,0,7,6 4,3,5,8 16', '20,22,21,19 17,18,11,12 10,14,13,9 15'],
    'Arrow streams': ['2,24,1,23 25,0,7,6 4,3,5,8 16', '20,22,21,19 17,18,11,12 10,14,13,9 15'],
  },
  digests: { text: '257a6a65249b32bf', tables: '4820bddf4a2115c0' },
  state: {
    format: 'serrate-loader-state',
    version: 1,
    seed: 42,
    epoch: 3,
    windowRows: 6,
    parts: ['_8As4xAIMUfY', 'cKCg37wXSxZW'],
    stages: [
      { ranks: 2, batchSize: 2, dropRemainder: false, steps: 2, rows: 0 },
      { ranks: 3, batchSize: 2, dropRemainder: false, steps: 1, rows: 0 },
    ],
    checksum: '0i3gcCcvynDD',
  },
  afterChanges: '481b933224be156d',
  sameRanks: ['12,15 16', '19,20 22', '4,7 5'],
  oneRank: ['12,19,15,22,16 20,5,7,4'],
};
