import { S3Client, type S3ClientConfig } from '@aws-sdk/client-s3';
import { loadConfig } from '@smithy/core/config';

/** Any region's servers say where a bucket is, and other stores expect this one. */
const FALLBACK_REGION = 'us-east-1';
/** A healthy connection is never silent for this long. */
export const STALL_MS = 30_000;
/** The SDK warns that its later releases drop Node 20. This package carries its own release. */
const NO_VERSION_WARNING = 'AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED';
const UNSIGNED: S3ClientConfig = {
  credentials: { accessKeyId: '', secretAccessKey: '' },
  signer: { sign: async (request) => request },
};

/** How to reach a bucket, where failures have shown that the usual settings do not. */
export interface Route {
  region?: string;
  /** The bucket goes in the host's name, even under a custom endpoint. */
  isVirtualHost?: boolean;
  /** How long the credential service of a container or an instance may take to answer. */
  credentialWaitMs: number;
}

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

/** In lower case, from the variable or else from the profile. Empty where neither has it. */
async function settingOf(profileKey: string, variable?: string): Promise<string> {
  const value = await loadConfig<string>({
    environmentVariableSelector: (variables) => variable && variables[variable],
    configFileSelector: (profile) => profile[profileKey],
    default: '',
  })();
  return value.toLowerCase();
}

/** A client with the SDK's usual settings that tries each request once. Its idle sockets never hold up an exit. */
export async function createClient(route: Route, isSigned: boolean): Promise<S3Client> {
  const usual = quietClient({}).config;
  const hasEndpoint = (await usual.serviceConfiguredEndpoint?.()) !== undefined;
  const style = route.isVirtualHost ? 'virtual' : await settingOf('s3.addressing_style');
  const checksums = await settingOf('request_checksum_calculation', 'AWS_REQUEST_CHECKSUM_CALCULATION');
  // Callers bound their own requests; a queue for sockets would count against the time to connect.
  const agent = { maxSockets: Number.POSITIVE_INFINITY };
  const client = quietClient({
    region: route.region ?? (await usual.region().catch(() => FALLBACK_REGION)),
    forcePathStyle: style === 'path' || (hasEndpoint && style !== 'virtual'),
    maxAttempts: 1,
    credentialDefaultProvider: (settings) =>
      usual.credentialDefaultProvider({ ...settings, timeout: route.credentialWaitMs, maxRetries: 0 }),
    // The signature covers each body already, and many stores refuse the newer checksum headers.
    requestChecksumCalculation: checksums === 'when_supported' ? 'WHEN_SUPPORTED' : 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    expectContinueHeader: false,
    requestHandler: { connectionTimeout: STALL_MS, socketTimeout: STALL_MS, httpAgent: agent, httpsAgent: agent },
    ...(isSigned ? {} : UNSIGNED),
  });
  if (process.env.AWS_REQUEST_PAYER?.toLowerCase() === 'requester') {
    client.middlewareStack.add(
      (next) => (call) => next({ ...call, input: { ...call.input, RequestPayer: 'requester' } }),
      { step: 'initialize' },
    );
  }
  return client;
}
