import { SerrateError } from '../../core/error.ts';
import { fieldsOfXml } from './xml.ts';

const THROTTLING_CODES = /^(RequestQuota|Slot|QPS|Flow)Exceeded$/;
const LOST_SESSION =
  /session.{0,80}(expired|not.?found|not.?exist)|(no.?such|expired).?session|^(Table|Schema)Modified/i;
const LASTING_SOCKET_CODES = /CERT|^ERR_(TLS|SSL)|^EPROTO$|^UNABLE_TO/;
const MOST_DETAIL_CHARACTERS = 400;

function fieldsOf(body: string): Record<string, unknown> {
  try {
    return body.trimStart().startsWith('<') ? fieldsOfXml(body) : { ...JSON.parse(body) };
  } catch {
    return {};
  }
}

/** The service's answer to a request that it did not carry out. */
export class ServiceError extends Error {
  readonly status: number;
  readonly code: string;
  readonly requestId: string;

  constructor(status: number, body: string) {
    const { Code = '', Message = '', RequestId = '' } = fieldsOf(body);
    super([Code, Message].filter(Boolean).join(': '));
    this.status = status;
    this.code = String(Code);
    this.requestId = String(RequestId);
  }
}

export function isThrottling(error: unknown): boolean {
  return error instanceof ServiceError && (error.status === 429 || THROTTLING_CODES.test(error.code));
}

export function isDenial(error: unknown): boolean {
  return error instanceof ServiceError && [401, 403].includes(error.status) && !isThrottling(error);
}

/** Whether the service says that a session has ended for good. */
export function isLostSession(error: unknown): boolean {
  return error instanceof ServiceError && !isDenial(error) && !isThrottling(error) && LOST_SESSION.test(error.message);
}

/** Whether the same request may yet succeed. A broken connection and a garbled reply are plain errors. */
export function isTransient(error: unknown): boolean {
  if (error instanceof SerrateError || isLostSession(error)) return false;
  if (error instanceof ServiceError) return error.status >= 500 || error.status === 408 || isThrottling(error);
  return !LASTING_SOCKET_CODES.test((error as NodeJS.ErrnoException).code ?? '');
}

function cureFor(error: unknown): string {
  if (isThrottling(error)) return 'The quota is used up: try later, or name another in STORAGE_API_QUOTA_NAME.';
  if (isLostSession(error)) return 'Its session has ended, and the table is as it was. Start again.';
  if (isDenial(error)) return 'Check the keys, this clock, and that the account may use the table and the Storage API.';
  if (isTransient(error) || !(error instanceof ServiceError))
    return 'Check the network and the endpoint, then try again.';
  if (error.status < 400) return 'Serrate follows no redirect: set the endpoint to the right address.';
  if (error.status === 404) return 'Check the path and the endpoint. Serrate makes no table or partition.';
  return 'Check the path and the MaxCompute settings.';
}

/** What went wrong, and the cure. A reply may echo the request, so `secrets` are taken out of it. */
export function reasonOf(error: unknown, attempts: number, secrets: Iterable<string>): string {
  const { message, code = '' } = error as NodeJS.ErrnoException;
  const said =
    error instanceof ServiceError && error.requestId ? `${message}; request ${error.requestId}` : message || code;
  const hidden = [...secrets].reduce((text, secret) => text.replaceAll(secret, '…'), said);
  const detail = hidden.replace(/\s+/g, ' ').slice(0, MOST_DETAIL_CHARACTERS).replace(/\.$/, '');
  const last =
    error instanceof ServiceError ? `the service answered ${error.status}${detail && ` (${detail})`}` : detail;
  return `${attempts > 1 ? `${attempts} attempts failed, and last ` : ''}${last}. ${cureFor(error)}`;
}
