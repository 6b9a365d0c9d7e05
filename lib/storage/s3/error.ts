import { SerrateError } from '../../core/error.ts';

/** What the SDK and Node's sockets throw. */
interface Failure extends Error {
  code?: string;
  $metadata?: { httpStatusCode?: number; clockSkewCorrected?: boolean };
  $response?: { headers?: Record<string, string> };
}

const CHECK_KEYS = 'Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.';
const CHECK_NETWORK = 'Check the network and the endpoint (AWS_ENDPOINT_URL), then try again.';
const NO_CREDENTIALS =
  'no AWS credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a signed-in profile in AWS_PROFILE.';

const REASONS: Record<string, string> = {
  InvalidAccessKeyId: `access is denied, as the access key is not known. ${CHECK_KEYS}`,
  SignatureDoesNotMatch: `access is denied, as the secret key is wrong. ${CHECK_KEYS}`,
  ExpiredToken: 'the credentials have expired. Renew them.',
  NoSuchBucket: 'there is no such bucket. Check its name and the endpoint (AWS_ENDPOINT_URL).',
  NoSuchUpload: 'the store no longer knows the upload. Check the lifecycle rules of the bucket, then write again.',
  InvalidObjectState: 'the object is archived. Restore it first.',
  XMinioStorageFull: 'the store is full. Free some space, or write elsewhere.',
};

/** The last two come from STS, which gives the credentials of a role. */
const TRANSIENT_NAMES = [
  'TimeoutError',
  'RequestTimeout',
  'SlowDown',
  'InternalError',
  'ConditionalRequestConflict',
  'Throttling',
  'IDPCommunicationErrorException',
];
/** The errors that Alibaba, Tencent, Huawei and Volcengine give for a bucket's name in the URL's path. */
const VIRTUAL_HOST_NAMES = [
  'SecondLevelDomainForbidden',
  'PathStyleDomainForbidden',
  'VirtualHostDomainRequired',
  'InvalidPathAccess',
];
const UNSUPPORTED_NAMES = /^(NotImplemented|(Not|Un)[Ss]upported\w*|Invalid(Argument|Request))$/;
const TRANSIENT_STATUSES = [408, 429, 500, 502, 503, 504];
const TRANSIENT_CODES = /^E(CONN(RESET|REFUSED|ABORTED)|PIPE|TIMEDOUT|AI_AGAIN|NOTFOUND|(HOST|NET)UNREACH)$/;

function failureOf(error: unknown): Failure | undefined {
  return (error instanceof SerrateError ? error.cause : error) as Failure | undefined;
}

/** The HTTP status of an SDK error, or of the one that caused a SerrateError. */
export function statusOf(error: unknown): number | undefined {
  return failureOf(error)?.$metadata?.httpStatusCode;
}

/** For a promise's `catch`, around a check that narrow permissions may rule out. */
export function unlessDenied(error: unknown): undefined {
  if (statusOf(error) !== 403) throw error;
}

/** Whether the same request may yet succeed. */
export function isTransient(error: unknown): boolean {
  const { name, code = '', $metadata } = error as Failure;
  if (TRANSIENT_NAMES.includes(name) || TRANSIENT_CODES.test(code)) return true;
  return $metadata?.clockSkewCorrected === true || TRANSIENT_STATUSES.includes(statusOf(error) ?? 0);
}

/** Whether the store answered, and would answer the same again. */
export function isPermanent(error: unknown): boolean {
  return (statusOf(error) ?? 0) >= 400 && !isTransient(failureOf(error));
}

/** Whether the store does not know something in the request, such as a header. */
export function isUnsupported(error: unknown): boolean {
  return statusOf(error) === 501 || UNSUPPORTED_NAMES.test(failureOf(error)?.name ?? '');
}

/** Whether a part was refused for having no checksum, as happens under Object Lock. */
export function wantsChecksum(error: unknown): boolean {
  return statusOf(error) === 400 && /content-md5|checksum/i.test(failureOf(error)?.message ?? '');
}

export function wantsVirtualHost(error: unknown): boolean {
  return VIRTUAL_HOST_NAMES.includes((error as Failure).name);
}

/** Whether this is how a private bucket answers an unsigned request. */
export function requiresCredentials(error: unknown): boolean {
  return [400, 401, 403].includes(statusOf(error) ?? 0) && !isTransient(error) && !wantsVirtualHost(error);
}

/** The SDK reports a credential service that is slow or down as it reports having none. */
export function lacksCredentials(error: unknown): boolean {
  return (error as Failure).name === 'CredentialsProviderError';
}

/** Whether the environment names a container's credential service, as ECS, EKS and SageMaker do. */
export function hasCredentialService(): boolean {
  return Boolean(process.env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI || process.env.AWS_CONTAINER_CREDENTIALS_FULL_URI);
}

/** The bucket's region, where an error response gives it. */
export function regionNamedBy(error: unknown): string | undefined {
  return (error as Failure).$response?.headers?.['x-amz-bucket-region'];
}

function reasonOf(error: Failure, attempts: number): string {
  const failed = `${attempts} ${attempts === 1 ? 'attempt' : 'attempts'} failed`;
  if (lacksCredentials(error)) {
    if (!hasCredentialService()) return NO_CREDENTIALS;
    return `${failed} to get credentials from the container's service. Check it (AWS_CONTAINER_CREDENTIALS_*), then try again.`;
  }
  if (Object.hasOwn(REASONS, error.name)) return REASONS[error.name];
  const status = statusOf(error);
  const detail = (error.message || error.code || error.name).split('\n')[0].replace(/\.$/, '');
  if (isTransient(error)) {
    const last = status === undefined || status < 300 ? detail : `status ${status}, ${detail}`;
    return `${failed} (${last}). ${CHECK_NETWORK}`;
  }
  if (status === 403)
    return `access is denied (${detail}). Check that the credentials and the bucket's policy allow it. If the bucket has requesters pay, and you agree to, set AWS_REQUEST_PAYER=requester.`;
  const answer = status === undefined ? detail : `the store answered ${status} (${error.name}: ${detail})`;
  return `${answer}. Check the path and the AWS settings.`;
}

export function toSerrateError(cause: unknown, action: string, file: string, attempts = 1): SerrateError {
  if (cause instanceof SerrateError) return cause;
  return new SerrateError('IO', `cannot ${action}: ${reasonOf(cause as Failure, attempts)}`, { file }, { cause });
}
