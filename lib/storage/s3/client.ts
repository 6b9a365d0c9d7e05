import { S3Client, type S3ClientConfig } from '@aws-sdk/client-s3';

/** Any region's servers say where a bucket is, and other stores expect this one. */
const FALLBACK_REGION = 'us-east-1';
/** A healthy connection is never silent for this long. */
const STALL_MS = 30_000;
/** The SDK warns that its later releases drop Node 20, which the range in package.json already keeps out. */
const NO_VERSION_WARNING = 'AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED';

function quietClient(config: S3ClientConfig): S3Client {
  const before = process.env[NO_VERSION_WARNING];
  process.env[NO_VERSION_WARNING] = 'true';
  try {
    return new S3Client(config);
  } finally {
    if (before === undefined) delete process.env[NO_VERSION_WARNING];
    else process.env[NO_VERSION_WARNING] = before;
  }
}

/** A client with the SDK's usual settings that tries each request once. Its idle sockets never hold up an exit. */
export async function createClient(region?: string): Promise<S3Client> {
  const usual = quietClient({}).config;
  const stallMs = Number(process.env.SERRATE_TEST_STALL_MS) || STALL_MS;
  // Callers bound their own requests; a queue for sockets would count against the time to connect.
  const agent = { maxSockets: Number.POSITIVE_INFINITY };
  return quietClient({
    region: region ?? (await usual.region().catch(() => FALLBACK_REGION)),
    forcePathStyle: (await usual.serviceConfiguredEndpoint?.()) !== undefined,
    maxAttempts: 1,
    // The signature covers each body already, and many stores refuse the newer checksum headers.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    expectContinueHeader: false,
    requestHandler: { connectionTimeout: stallMs, socketTimeout: stallMs, httpAgent: agent, httpsAgent: agent },
  });
}
