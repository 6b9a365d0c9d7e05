import { SerrateError } from '../../error.ts';

/** What the SDK and Node's sockets throw. */
interface Failure extends Error {
  code?: string;
  $metadata?: { httpStatusCode?: number; clockSkewCorrected?: boolean };
  $response?: { headers?: Record<string, string> };
}

const CHECK_KEYS = 'Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.';
const CHECK_NETWORK = 'Check the network and the endpoint (AWS_ENDPOINT_URL), then try again.';

const WORDINGS: Record<string, string> = {
  CredentialsProviderError:
    'no AWS credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a signed-in profile in AWS_PROFILE.',
  InvalidAccessKeyId: `access is denied, as the access key is not known. ${CHECK_KEYS}`,
  SignatureDoesNotMatch: `access is denied, as the secret key is wrong. ${CHECK_KEYS}`,
  ExpiredToken: 'the credentials have expired. Renew them.',
  NoSuchBucket: 'there is no such bucket. Check its name and the endpoint (AWS_ENDPOINT_URL).',
  NoSuchUpload: 'the store no longer knows the upload. Check the lifecycle rules of the bucket, then write again.',
  InvalidObjectState: 'the object is archived. Restore it first.',
  XMinioStorageFull: 'the store is full. Free some space, or write elsewhere.',
};

const PASSING_NAMES = ['TimeoutError', 'RequestTimeout', 'SlowDown', 'InternalError', 'ConditionalRequestConflict'];
const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];
const PASSING_CODES = /^E(CONN(RESET|REFUSED|ABORTED)|PIPE|TIMEDOUT|AI_AGAIN|NOTFOUND|(HOST|NET)UNREACH)$/;

/** The HTTP status behind a failure, worded or not. */
export function statusOf(error: unknown): number | undefined {
  const failure = (error instanceof SerrateError ? error.cause : error) as Failure | undefined;
  return failure?.$metadata?.httpStatusCode;
}

/** For a promise's `catch`, around a check that narrow permissions may rule out. */
export function unlessDenied(error: unknown): undefined {
  if (statusOf(error) !== 403) throw error;
}

/** Whether the same request may yet succeed. */
export function isPassing(error: unknown): boolean {
  const { name, code = '', $metadata } = error as Failure;
  if (PASSING_NAMES.includes(name) || PASSING_CODES.test(code)) return true;
  return $metadata?.clockSkewCorrected === true || PASSING_STATUSES.includes(statusOf(error) ?? 0);
}

/** Where a refusal says that the bucket is. */
export function regionNamedBy(error: unknown): string | undefined {
  return (error as Failure).$response?.headers?.['x-amz-bucket-region'];
}

function reasonOf(error: Failure, attempts: number): string {
  if (Object.hasOwn(WORDINGS, error.name)) return WORDINGS[error.name];
  const status = statusOf(error);
  const detail = (error.message || error.code || error.name).split('\n')[0].replace(/\.$/, '');
  if (isPassing(error)) {
    const last = status === undefined || status < 300 ? detail : `status ${status}, ${detail}`;
    return `${attempts} ${attempts === 1 ? 'attempt' : 'attempts'} failed (${last}). ${CHECK_NETWORK}`;
  }
  if (status === 403)
    return `access is denied (${detail}). Check that the credentials and the bucket's policy allow it.`;
  const answer = status === undefined ? detail : `the store answered ${status} (${error.name}: ${detail})`;
  return `${answer}. Check the path and the AWS settings.`;
}

export function wordFailure(cause: unknown, action: string, file: string, attempts = 1): SerrateError {
  if (cause instanceof SerrateError) return cause;
  return new SerrateError('IO', `cannot ${action}: ${reasonOf(cause as Failure, attempts)}`, { file }, { cause });
}
