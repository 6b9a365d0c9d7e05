import type { Case, NodeEntrant } from '../case.ts';
import { inputsAs } from '../criteo/workload.ts';
import type { Input, Inputs } from '../data/input.ts';
import { outbrainInput } from '../export/outbrain.ts';
import { ratingsInput } from '../export/ratings.ts';
import { type Export, exportTrial, toRecordIo, toTfRecord } from '../export/trial.ts';
import type { Settings } from '../settings.ts';
import { atMostTimes, type Target } from '../target.ts';

type Format = 'tfrecord' | 'recordio';
type Sizes = Inputs & { tenth: Input };
type Workload = Record<Format, Sizes>;

async function sizesOf(input: (rows: number) => Promise<Input>, settings: Settings): Promise<Sizes> {
  return { ...(await inputsAs(input, settings)), tenth: await input(Math.ceil(settings.rows / 10)) };
}

function entrantsFor(format: Format, write: Export): NodeEntrant<Workload>[] {
  const entrant = (rows: string, size: keyof Sizes): NodeEntrant<Workload> => ({
    name: `${format}, ${rows}`,
    setUp: ({ [format]: sizes }, settings) =>
      exportTrial(write, { input: sizes[size], warmUp: sizes.warmUp }, settings, { inMemory: false }),
  });
  return [entrant('a tenth of the rows', 'tenth'), entrant('all the rows', 'input')];
}

function targetFor(format: Format): Target {
  return atMostTimes(`${format}, all the rows`, 'peakBytes', `${format}, a tenth of the rows`, 1.1);
}

export const exportMemoryCase: Case<Workload> = {
  name: 'export-memory',
  summary: 'an Arrow file to TFRecord and a CSV file to RecordIO, each at two sizes',
  prepare: async (settings) => ({
    tfrecord: await sizesOf((rows) => outbrainInput(rows, settings), settings),
    recordio: await sizesOf((rows) => ratingsInput(rows, settings, 'csv'), settings),
  }),
  entrants: [...entrantsFor('tfrecord', toTfRecord), ...entrantsFor('recordio', toRecordIo)],
  targets: [targetFor('tfrecord'), targetFor('recordio')],
};
