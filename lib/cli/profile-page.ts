// The page of `inspect --html`. report/page.js draws what this puts in it.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { Profile } from '../index.ts';
import { roundestIn } from '../jobs/profile/bars.ts';
import type { FeatureProfile } from '../jobs/profile/types.ts';
import { describeRefusals, describeRows, kindOf, type ShowKey, showNumber } from './profile-text.ts';
import { showName } from './shown-keys.ts';

/** Hashed ids are profiled modulo this. */
const HASH_GROUPS = 128;

type Bar = NonNullable<FeatureProfile['histogram']>[number];

/** With enough digits to place it within a bar of that width. */
function showEdge(edge: number, width: number): string {
  if (Number.isInteger(edge) && Math.abs(edge) < 1e6) return showNumber(edge);
  return showNumber(Number(edge.toPrecision(Math.max(3, 2 + Math.ceil(Math.log10(Math.abs(edge) / width))))));
}

/** Narrow bars are marked at their middle with a number that they hold, and others at their lower edge. */
function histogramOf(bars: Bar[], method: FeatureProfile['method']): object {
  const areIds = method === 'hash' || method === 'identity';
  const isSingle = ({ from, to }: Bar): boolean => to - from <= (areIds ? 1 : 0);
  const areNarrow = bars.every((bar) => isSingle(bar) || bar.to - bar.from <= Math.abs(bar.from) / 8);
  return {
    title: method === 'hash' ? `Ids, modulo ${HASH_GROUPS}` : areIds ? 'Ids' : 'Values',
    marksEdges: !areNarrow,
    bars: bars.map((bar) => {
      const { from, to, share, fitShare } = bar;
      const held = showNumber(roundestIn(from, to));
      const [least, most] = [from, to].map((edge) => showEdge(edge, to - from));
      return { mark: areNarrow ? held : least, range: isSingle(bar) ? held : `${least} to ${most}`, share, fitShare };
    }),
  };
}

function notesOf(feature: FeatureProfile): string[] {
  const { kind, fit, histogram, coverage, isFromTable, sharedVocabulary, values } = feature;
  const shares = (histogram ?? coverage)?.[0];
  return [
    ...(isFromTable ? ["the input lacks its columns, so these are the figures of the sampler's table"] : []),
    ...(kind === 'item' ? ["its keys are looked for in the sampler's table"] : []),
    ...(kind === 'join' ? ['a row is unknown where it matches none of the table'] : []),
    ...(sharedVocabulary === undefined
      ? []
      : [`its drift, curve and common keys are of all that share the vocabulary of ${showName(sharedVocabulary)}`]),
    ...(fit && values > 0 && shares && shares.fitShare === undefined
      ? ['the encoder holds no distribution for it, so only null rates are compared: fit it again to get one']
      : []),
  ];
}

function dataOf(feature: FeatureProfile, showKey: ShowKey): object {
  const { name, method, histogram, commonKeys, unknownKeys, quartiles, fit } = feature;
  return {
    ...feature,
    name: showName(name),
    kind: kindOf(feature),
    sharedVocabulary: undefined,
    warnings: describeRefusals(feature),
    notes: notesOf(feature),
    quartiles: quartiles?.map(showNumber),
    fit: { ...fit, quartiles: fit?.quartiles?.map(showNumber) },
    histogram: histogram && histogramOf(histogram, method),
    commonKeys: commonKeys?.map((own) => ({ ...own, hex: undefined, key: showKey(feature, own) })),
    unknownKeys: unknownKeys?.map((own) => ({ count: own.count, key: showKey(feature, own) })),
  };
}

const readAll = async (...names: string[]): Promise<string> =>
  (await Promise.all(names.map((name) => readFile(createRequire(import.meta.url).resolve(name), 'utf8'))))
    .join('\n')
    .replaceAll('\r\n', '\n');

const digestOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** Users' text is only in a block of JSON that has no `<`. The page's policy lets nothing else run or load. */
export async function pageOf(profile: Profile, showKey: ShowKey, folder: string, inputs: string[]): Promise<string> {
  const style = await readAll('uplot/dist/uPlot.min.css', '../../report/page.css');
  const script = await readAll('uplot/dist/uPlot.iife.min.js', '../../report/page.js');
  const named = inputs.slice(0, 3).map((input) => (input === '-' ? 'standard input' : showName(input)));
  const data = {
    title: `${showName(folder)} on ${named.join(', ')}${inputs.length > 3 ? ` and ${inputs.length - 3} more` : ''}`,
    summary: describeRows(profile),
    features: profile.features.map((feature) => dataOf(feature, showKey)),
  };
  const rounded = (key: string, value: unknown): unknown =>
    typeof value === 'number' && /share$/i.test(key) ? Number(value.toPrecision(5)) : value;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src ${digestOf(style)}; script-src ${digestOf(script)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Drift</title>
<style>${style}</style>
<body>
<noscript>This page draws its figures with JavaScript. "serrate inspect --json" prints them.</noscript>
<script type="application/json" id="profile">${JSON.stringify(data, rounded).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</html>
`;
}
