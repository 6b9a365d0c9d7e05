import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { z } from 'zod';
import { SerrateError } from '../../core/error.ts';
import { mapFewAtOnce } from '../../core/few-at-once.ts';
import { fingerprintOfPart } from '../../sources/file.ts';
import type { Part } from '../../sources/part.ts';

const FORMAT = 'serrate-loader-state';
/** Stands for the rules of the plan as well as for these fields. Version 1 has no optional field. */
const VERSION = 2;

const count = z.int().min(0);

const stateSchema = z.object({
  seed: count,
  epoch: count,
  /** 0 with no shuffle. */
  windowRows: count.max(2 ** 28),
  /** A digest of each part; null before the source was opened. */
  parts: z.array(z.string()).nullable(),
  /** A fingerprint of each part. */
  contents: z.array(z.string()).optional(),
  /** The default window shrinks for large rows, once the source is open. */
  isWindowProvisional: z.literal(true).optional(),
  /** The pass began under version 1, which counted bare delimiters at the end of a text file as rows. */
  keepsBareEnd: z.literal(true).optional(),
  /** The shuffle cuts gzip files at their restart points. Without it, as under version 1, each is one block. */
  cutsGzip: z.literal(true).optional(),
  /** A digest of `where`. */
  where: z.string().optional(),
  /** The read session of each MaxCompute table, by its part's key. */
  sessions: z.record(z.string(), z.string()).optional(),
  /** Each stage dealt out the rows that those before it left. One rank's place is its `rows`, and that of several their `steps`. */
  stages: z.array(
    z.object({
      ranks: count.min(1).max(2 ** 20),
      batchSize: count.min(1),
      dropRemainder: z.boolean(),
      steps: count,
      rows: count,
    }),
  ),
});

export type State = z.output<typeof stateSchema>;
export type Stage = State['stages'][number];

/** How far a pass has got, as plain JSON. Its fields are not for reading. */
export interface LoaderState {
  readonly version: number;
  readonly [field: string]: unknown;
}

interface SourceDigests {
  parts: string[];
  contents: string[];
  sessions?: State['sessions'];
}

function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 12);
}

/** By a file's name without its folder, so that the data may move. */
export async function digestParts(parts: readonly Part[]): Promise<SourceDigests> {
  const sessions = parts.flatMap(({ session }) => (session ? [[session.key, session.id]] : []));
  return {
    ...(sessions.length > 0 && { sessions: Object.fromEntries(sessions) }),
    parts: parts.map(({ file, identity }) => digestOf([file && basename(file), identity])),
    contents: await mapFewAtOnce(parts, fingerprintOfPart),
  };
}

export function writeState(state: State): LoaderState {
  const fields = stateSchema.parse(state);
  return { format: FORMAT, version: VERSION, ...fields, checksum: digestOf(fields) };
}

export function damagedState(): SerrateError {
  return new SerrateError('INCOMPATIBLE', 'the state is damaged. Resume from another, or start the epoch afresh.');
}

export function readState(value: unknown): State {
  const { format, version, checksum } = (value ?? {}) as Record<string, unknown>;
  if (format !== FORMAT)
    throw new SerrateError('BAD_OPTION', "options.resume: this is no loader's state. Pass what state() gave.");
  if (typeof version === 'number' && version > VERSION) {
    throw new SerrateError(
      'INCOMPATIBLE',
      `the state has version ${version}, and this Serrate reads up to ${VERSION}. Upgrade Serrate.`,
    );
  }
  const state = stateSchema.safeParse(value);
  if (state.success && (version === 1 || version === VERSION) && checksum === digestOf(state.data))
    return version === 1 ? { ...state.data, keepsBareEnd: true } : state.data;
  throw damagedState();
}

export function checkSameParts({ parts: saved, contents }: State, source: SourceDigests, parts: readonly Part[]): void {
  if (saved === null) return;
  const digests = source.parts;
  const changed = digests.findIndex(
    (digest, at) => digest !== saved[at] || (contents !== undefined && contents[at] !== source.contents[at]),
  );
  if (changed < 0 && digests.length === saved.length) return;
  const cause =
    digests.length === saved.length
      ? 'it has changed'
      : `the source has gone from ${saved.length} files to ${digests.length}`;
  const message = `${cause} since the state was saved. Restore the files, or start the epoch afresh.`;
  throw new SerrateError('INCOMPATIBLE', message, {
    file: digests.length === saved.length ? parts[changed].file : undefined,
  });
}
