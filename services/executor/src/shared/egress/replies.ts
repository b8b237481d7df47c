import { StepError, type HttpReply } from '@penstock/graph';
import { JsonError, parseJson, type Json } from '@penstock/json';
import { decodeText } from '@penstock/service-kit/requests/text';
import { charsetOf, formatBytes, type Limits } from '@penstock/validation';
import { inflate, looksLikeJson } from './bodies';
import type { RawReply } from './transfer';

const TEXT_TYPE = /^text\/|json|xml$|xml;/i;

interface ReplyOptions {
  host: string;
  limits: Limits;
  /** Whether anything reads the body of a 2xx reply. */
  needsBody: boolean;
}

/**
 * Reads a response. A body that cannot be read is null, unless the reply is 2xx and its body is
 * needed. Any other status fails its step anyway, and is kept for that status.
 */
export async function readReply(response: RawReply, options: ReplyOptions): Promise<HttpReply> {
  const { status } = response;
  const body = await bodyOf(response, options).catch((error: unknown) => {
    if (options.needsBody && status < 300) throw error;
    return null;
  });
  // A cookie's date holds a comma, so cookies are the one header that cannot be joined with one.
  const headers = Object.entries(response.headers).map(([name, value = '']) => [
    name,
    name === 'set-cookie' ? value : joined(value),
  ]);
  return { status, headers: Object.fromEntries(headers), body };
}

function joined(header: string | string[] = ''): string {
  return typeof header === 'string' ? header : header.join(', ');
}

/** A body that is empty or no text, such as a PDF, is null. */
async function bodyOf(response: RawReply, { host, limits }: ReplyOptions): Promise<Json> {
  const unreadable = (why: string) =>
    new StepError('http', `${host} answered ${response.status} with a body that is ${why}`);
  const bytes = await bytesOf(response, limits.maxPayloadBytes);
  if (bytes === 'too large') {
    const limit = formatBytes(limits.maxPayloadBytes);
    throw new StepError('http', `The reply from ${host} is larger than the limit of ${limit}`);
  }
  if (bytes === 'corrupt') throw unreadable('not compressed as it says');

  const contentType = joined(response.headers['content-type']);
  const charset = charsetOf(contentType) ?? 'utf-8';
  const text = bytes.length === 0 ? '' : decodeText(bytes, charset);
  if (text === undefined && TEXT_TYPE.test(contentType)) throw unreadable(`not ${charset} text`);
  if (!text) return null;
  if (!looksLikeJson(text, contentType)) return text;
  try {
    return parseJson(text, { maxDepth: limits.maxDepth });
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    if (error.kind === 'syntax') return text;
    throw new StepError('http', `The reply from ${host} ${error.message}`);
  }
}

/** A store of compressed files sends them so unasked, and a graph may ask for it. */
async function bytesOf({ body, headers }: RawReply, most: number) {
  if (body instanceof Error) throw body;
  return body === 'too large' ? body : inflate(body, joined(headers['content-encoding']), most);
}
