// `serrate inspect --on`.
import { warn } from '../core/error.ts';
import type { Encoder, Profile } from '../index.ts';
import type { FeatureProfile } from '../jobs/profile/types.ts';
import { completing } from '../storage/contents.ts';
import { type StagedFile, storageOf } from '../storage/storage.ts';
import { type ReadFlags, readOptions } from './flags.ts';
import { alignColumns, formatCount, percent, pluralize } from './format.ts';
import { refuseInputsAsOutputs } from './output-checks.ts';
import { describeRefusals, describeRows, keyFormatter, kindOf, type ShowKey, showNumber } from './profile-text.ts';
import { withProgress } from './progress.ts';
import { showName } from './shown-keys.ts';

export interface ProfileFlags extends ReadFlags {
  on: string[];
  json?: boolean;
  top?: number;
  maxUnknown?: number;
  html?: string;
  overwrite?: boolean;
  memoryLimit?: number;
}

const MOST_NAMED = 10;

function remarksOf(feature: FeatureProfile, showKey: ShowKey, top: number): string {
  const { unknownKeys = [], quartiles, fit, isFromTable } = feature;
  const keys = unknownKeys.slice(0, top).map((own) => `${showKey(feature, own)} (${formatCount(own.count)})`);
  const [now, before] = [quartiles, fit?.quartiles].map((own) => own?.map(showNumber).join(' / '));
  return [
    ...(keys.length > 0 ? [keys.join(', ')] : now ? [before ? `${now} (fit ${before})` : now] : []),
    ...(isFromTable ? ["in the sampler's table"] : []),
    ...describeRefusals(feature),
  ].join('; ');
}

function tabulate(profile: Profile, showKey: ShowKey, top: number): string {
  const table = [
    ['feature', 'kind', 'drift', 'null', 'in fit', 'unknown', 'in fit', 'most common unknown keys, or quartiles'],
    ...profile.features.map((feature) => {
      const { name, drift, nullRate, unknownRate, fit } = feature;
      const rates = [drift, nullRate, fit?.nullRate, unknownRate, fit?.unknownRate].map(percent);
      return [showName(name), kindOf(feature), ...rates, remarksOf(feature, showKey, top)];
    }),
  ];
  return [describeRows(profile), '', ...alignColumns(table)].join('\n');
}

function checkUnknown({ features }: Profile, most: number): void {
  const rateOf = ({ unknownRate = 0 }: FeatureProfile): number => unknownRate;
  const over = features.filter((own) => !own.isFromTable && rateOf(own) > most).sort((a, b) => rateOf(b) - rateOf(a));
  if (features.every(({ unknownRate }) => unknownRate === undefined))
    warn('--max-unknown checks nothing here, as no feature has keys that could be unknown.');
  if (over.length === 0) return;
  const exactly = (rate: number): string => `${Number((100 * rate).toPrecision(4))}%`;
  const named = over.slice(0, MOST_NAMED).map((own) => `"${showName(own.name)}" (${exactly(rateOf(own))})`);
  const more = over.length > MOST_NAMED ? ` and ${over.length - MOST_NAMED} more` : '';
  const subject = pluralize(over.length, 'feature has', 'features have');
  console.error(
    `serrate: ${subject} over ${exactly(most)} of unknown keys: ${named.join(', ')}${more}. ` +
      'Check the input, or add its keys with "serrate fit --extend".',
  );
  process.exitCode = 1;
}

/** The table shows `keysInTable` keys of each feature, unless `--top` says otherwise. */
export async function profileFiles(encoder: Encoder, folder: string, flags: ProfileFlags, keysInTable: number) {
  const { on, json, top, maxUnknown, html, overwrite = false, memoryLimit } = flags;
  const showKey = keyFormatter(encoder);
  const read = (): Promise<Profile> =>
    withProgress('Profiling', (onProgress) =>
      encoder.profile(on, { ...readOptions(flags), top, memoryLimit, onProgress }),
    );
  const draw = async (file: StagedFile): Promise<Profile> => {
    const [profile, { pageOf }] = await Promise.all([read(), import('./profile-page.ts')]);
    await file.write(Buffer.from(await pageOf(profile, showKey, folder, on)));
    return profile;
  };
  await refuseInputsAsOutputs([html], [on, folder]);
  const profile =
    html === undefined
      ? await read()
      : await completing(await (await storageOf(html)).createFile(html, { overwrite }), draw);
  if (html !== undefined) console.error(`Wrote the page to ${html}.`);
  console.log(json ? JSON.stringify(profile, null, 2) : tabulate(profile, showKey, top ?? keysInTable));
  if (maxUnknown !== undefined) checkUnknown(profile, maxUnknown);
}
