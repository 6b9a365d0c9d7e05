// Lets one writer of a path publish at a time, on stores with no conditional writes too, and across several keys.
// A claim is an empty upload that is never completed: other writers can list it, and it leaves no object or version.
import { ListMultipartUploadsCommand, type MultipartUpload } from '@aws-sdk/client-s3';
import { type Bucket, pause } from './bucket.ts';
import { STALL_MS } from './client.ts';
import { isPermanent } from './error.ts';
import { Upload } from './upload.ts';

/** A claim lapses after as long as a connection may be silent, and its holder renews it well before. */
const RENEWALS_PER_LEASE = 3;
/** Keeps the pauses of a waiting writer under two seconds. */
const MAX_BACKOFFS = 5;

function unlessRefused(error: unknown): undefined {
  if (!isPermanent(error)) throw error;
}

async function claimsAt(bucket: Bucket, key: string): Promise<MultipartUpload[]> {
  const { Uploads = [] } = await bucket.request({ action: 'look for other writers', key }, (client) =>
    client.send(new ListMultipartUploadsCommand({ Bucket: bucket.name, Prefix: bucket.listable(key) })),
  );
  return Uploads.filter(({ Key }) => Key === key);
}

/** Of two writers that each claim and then list, at least one sees the other. Undefined where no claim is allowed. */
async function acquire(bucket: Bucket, key: string): Promise<Upload | undefined> {
  const firstSeenMs = new Map<string | undefined, number>();
  for (let rounds = 1; ; rounds++) {
    const claim = await Upload.start(bucket, key).catch(unlessRefused);
    if (claim === undefined) return undefined;
    try {
      const claims = (await claimsAt(bucket, key).catch(unlessRefused)) ?? [];
      const own = claims.find(({ UploadId }) => UploadId === claim.id);
      const isLive = ({ UploadId, Initiated }: MultipartUpload): boolean => {
        const seenMs = firstSeenMs.get(UploadId) ?? performance.now();
        firstSeenMs.set(UploadId, seenMs);
        // By the store's clock, as this machine's may be wrong.
        const olderMs = Number(own?.Initiated) - Number(Initiated) || 0;
        return Math.max(olderMs, performance.now() - seenMs) < STALL_MS;
      };
      if (own === undefined || claims.filter((other) => other !== own && isLive(other)).length === 0) return claim;
    } catch (error) {
      await claim.abort();
      throw error;
    }
    await claim.abort();
    await pause(Math.min(rounds, MAX_BACKOFFS));
  }
}

/** Runs `work` once no other writer holds the claim `key`, or at once where the credentials cannot tell. */
export async function whileClaimed(bucket: Bucket, key: string, work: () => Promise<void>): Promise<void> {
  const first = await acquire(bucket, key);
  if (first === undefined) return work();
  const claims: Promise<Upload | undefined>[] = [Promise.resolve(first)];
  const renew = (): unknown => claims.push(Upload.start(bucket, key).catch(() => undefined));
  const renewing = setInterval(renew, STALL_MS / RENEWALS_PER_LEASE);
  try {
    await work();
  } finally {
    clearInterval(renewing);
    await Promise.all(claims.map(async (claim) => (await claim)?.abort()));
  }
}
