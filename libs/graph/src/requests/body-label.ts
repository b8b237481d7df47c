import { isJsonObject, type Json } from '@penstock/json';
import { charsetOf, type Report } from '@penstock/validation';
import { isPlaceholder } from './body';
import { bodyTypeOf, canSendCharset, mediaTypeOf, type BodyType } from './content-type';

/** The part of an `http-request` node's config that decides how its body is written. */
interface BodyConfig {
  headers?: Record<string, string> | undefined;
  body?: Json | undefined;
  bodyType?: BodyType | undefined;
}

/** Why a body cannot be written as a type, if it cannot. */
export function bodyShapeFault(body: Json, type: Json | undefined): string | undefined {
  if (type === 'form' && !isJsonObject(body) && !isPlaceholder(body)) {
    return 'A form is an object, with a member for each field.';
  }
  if (typeof body === 'string') return undefined;
  if (type === 'xml') return 'An XML body is text, such as "<id>{{order.id}}</id>".';
  return type === 'text' ? 'A text body is text.' : undefined;
}

/** The node's `bodyType`, or else the type that its `Content-Type` announces, or else JSON. */
export function chooseBodyType({ headers, body = null, bodyType }: BodyConfig): BodyType {
  const [, label] = contentTypeIn(headers) ?? [];
  if (bodyType || label === undefined || isTemplated(label)) return bodyType ?? 'json';
  const announced = bodyTypeOf(label);
  return bodyShapeFault(body, announced) ? 'json' : announced;
}

/** Reports a `Content-Type` that would not describe the body that is sent under it. */
export function checkBodyLabel(config: BodyConfig, report: Report): void {
  const { headers, body, bodyType } = config;
  const [name, label] = contentTypeIn(headers) ?? [];
  if (body === undefined || name === undefined || label === undefined) return;

  const charset = charsetOf(label);
  if (charset !== undefined && !canSendCharset(charset)) {
    const advice = 'Name one such as utf-8, iso-8859-1 or shift_jis.';
    report(`A body cannot be sent in the charset "${charset}". ${advice}`, ['headers', name]);
  }
  if (isTemplated(label)) {
    if (!bodyType) report('A Content-Type that is filled in needs a bodyType.', ['headers', name]);
    return;
  }

  const [announced, chosen] = [bodyTypeOf(label), chooseBodyType(config)];
  // Text is sent as the author wrote it, so it can be of any type.
  if (chosen === announced || chosen === 'text') return;
  const mediaType = mediaTypeOf(label);
  if (bodyType) {
    if (announced !== 'text' || mediaType.startsWith('multipart/')) {
      report(`The Content-Type says ${mediaType}, which is not ${bodyType}.`, ['bodyType']);
    }
  } else if (mediaType !== 'text/plain') {
    const fault = bodyShapeFault(body, announced);
    report(`The Content-Type says ${mediaType}, but this would be sent as JSON. ${fault}`, [
      'body',
    ]);
  }
}

function contentTypeIn(headers: BodyConfig['headers'] = {}): [string, string] | undefined {
  return Object.entries(headers).findLast(([name]) => name.toLowerCase() === 'content-type');
}

function isTemplated(label: string): boolean {
  return mediaTypeOf(label).includes('{{');
}
