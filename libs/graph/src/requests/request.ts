import type { Json } from '@penstock/json';
import { z } from 'zod';
import { EDITION, type Edition } from '../runtime/edition';
import type { HttpRequest, RequestCall } from '../runtime/effects';
import type { Scope } from '../runtime/scope';
import { parseTemplate, secretsIn, type Secrets } from '../templates/template';
import { compileBody } from './body';
import { chooseBodyType } from './body-label';
import { CONTENT_TYPES, type BodyType } from './content-type';
import { fillHeader } from './headers';
import { fillUrl, parseUrlTemplate } from './url';

interface RequestConfig {
  method: string;
  url: string;
  connection?: string | undefined;
  headers?: Record<string, string> | undefined;
  body?: Json | undefined;
  bodyType?: BodyType | undefined;
}

type FilledRequest = Pick<RequestCall, 'secretNames' | 'shown' | 'build'>;

/** Gives a function that fills in a node's request for one step. */
export function compileRequest(config: RequestConfig): (scope: Scope) => FilledRequest {
  const current = compileInEdition(config, EDITION);
  let first: typeof current | undefined;
  return (scope) =>
    (scope.run.edition === 1 ? (first ??= compileInEdition(config, 1)) : current)(scope);
}

function compileInEdition(
  config: RequestConfig,
  edition: Edition,
): (scope: Scope) => FilledRequest {
  const bodyType = edition === 1 ? (config.bodyType ?? 'json') : chooseBodyType(config);
  const url = parseUrlTemplate(config.url, config.connection !== undefined);
  const body = config.body === undefined ? undefined : compileBody(config.body, bodyType);
  const headers = Object.entries(config.headers ?? {}).map(([name, value]) => ({
    name: name.toLowerCase(),
    template: parseTemplate(value),
  }));
  const secretNames = [
    ...new Set([
      ...secretsIn(url.tail),
      ...headers.flatMap(({ template }) => secretsIn(template)),
      ...(body?.secretNames ?? []),
    ]),
  ];

  function fillRequest(scope: Scope, secrets?: Secrets): HttpRequest {
    const filled: Record<string, string> = body ? { 'content-type': CONTENT_TYPES[bodyType] } : {};
    for (const { name, template } of headers) {
      filled[name] = fillHeader(name, template, scope, secrets);
    }
    return {
      method: config.method,
      ...fillUrl(url, scope, secrets),
      headers: filled,
      body: body?.fill(scope, secrets),
      isForm: bodyType === 'form',
    };
  }

  return (scope) => {
    // Without its secrets, this is the form of the request that may be recorded.
    const shown = fillRequest(scope);
    const build = (secrets: Secrets) =>
      secretNames.length === 0 ? shown : fillRequest(scope, secrets);
    return { secretNames, shown, build };
  };
}

export const DEFAULT_TIMEOUT_MS = 10_000;

export const timeoutSchema = z.int().min(1).max(30_000);
