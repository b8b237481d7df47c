import { isJsonObject, type JsonObject } from '@penstock/json';
import { z } from 'zod';
import {
  closedObject,
  faultOf,
  literal,
  namedMembers,
  nonEmptyText,
  numberAsText,
  oneOf,
  parsedBy,
  targetSchema,
  type Report,
} from '../definition/schema-parts';
import type { HttpRequest } from '../interpreter/effects';
import type { Scope } from '../interpreter/scope';
import { StepError } from '../interpreter/step-error';
import { SyntaxFault } from '../paths/parse';
import { compileWriter } from '../paths/write';
import { compileBody, CONTENT_TYPES } from '../requests/body';
import { fillHeader, headerNameFault, headerValueFault } from '../requests/headers';
import { fillUrl, parseUrlTemplate } from '../requests/url';
import { parseTemplate, secretsIn, type Secrets } from '../templates/template';
import { defineNode } from './node-type';

const DEFAULT_TIMEOUT_MS = 10_000;
const LONGEST_TIMEOUT_MS = 30_000;

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'] as const;

const upperCased = (value: unknown) => (typeof value === 'string' ? value.toUpperCase() : value);

const headerName = parsedBy((name) => {
  const fault = headerNameFault(name);
  if (fault) throw new SyntaxFault(fault);
});

const headerValue = parsedBy((value) => {
  const fault = headerValueFault(value);
  if (fault) throw new SyntaxFault(`A header ${fault}.`);
  parseTemplate(value);
});

const configSchema = closedObject(
  {
    method: z.preprocess(upperCased, oneOf('method', METHODS)),
    url: z.string().meta({ format: 'template' }),
    headers: namedMembers(z.preprocess(numberAsText, headerValue), headerName).optional(),
    body: literal.optional(),
    bodyType: oneOf('body type', ['json', 'form', 'text']).optional(),
    connection: nonEmptyText.optional(),
    saveAs: targetSchema.optional(),
    timeoutMs: z.int().min(1).max(LONGEST_TIMEOUT_MS).optional(),
  },
  checkUrlAndBody,
);

export const httpRequestNode = defineNode({
  type: 'http-request',
  summary: 'Sends an HTTP request, and fails unless the answer is 2xx.',
  config: configSchema,
  pure: false,
  branches: ['success'],
  compile(config) {
    const { connection, saveAs, timeoutMs = DEFAULT_TIMEOUT_MS } = config;
    const { secretNames, build } = compileRequest(config);
    const save = saveAs === undefined ? undefined : compileWriter(saveAs);

    return async (scope, { effects }) => {
      // Without its secrets, this is the form of the request that may be recorded.
      const shown = build(scope);
      const reply = await effects.request({
        connection,
        timeoutMs,
        secretNames,
        shown,
        build: (secrets) => (secretNames.length === 0 ? shown : build(scope, secrets)),
      });

      const summary = `${shown.method} ${shown.url} answered ${reply.status}`;
      const outcome = { output: reply, scope: save?.(scope, reply) };
      if (reply.status < 200 || reply.status > 299) throw new StepError('http', summary, outcome);
      return { ...outcome, logs: [summary] };
    };
  },
});

function compileRequest(config: z.output<typeof configSchema>) {
  const { method, bodyType = 'json' } = config;
  const url = parseUrlTemplate(config.url, config.connection !== undefined);
  const body = config.body === undefined ? undefined : compileBody(config.body, bodyType);
  const headers = Object.entries(config.headers ?? {}).map(([name, value]) => ({
    name: name.toLowerCase(),
    template: parseTemplate(value),
  }));
  const secretNames = new Set([
    ...secretsIn(url.tail),
    ...headers.flatMap(({ template }) => secretsIn(template)),
    ...(body?.secretNames ?? []),
  ]);

  const build = (scope: Scope, secrets?: Secrets): HttpRequest => {
    const filled: Record<string, string> = body ? { 'content-type': CONTENT_TYPES[bodyType] } : {};
    for (const { name, template } of headers) {
      filled[name] = fillHeader(name, template, scope, secrets);
    }
    return {
      method,
      url: fillUrl(url, scope, secrets),
      headers: filled,
      body: body?.fill(scope, secrets),
    };
  };
  return { secretNames: [...secretNames], build };
}

function checkUrlAndBody(config: JsonObject, report: Report): void {
  const { url, connection, body, bodyType } = config;
  const method = upperCased(config.method);
  if (typeof url === 'string') {
    const fault = faultOf(() => parseUrlTemplate(url, connection !== undefined));
    if (fault) report(fault, ['url']);
  }

  if (body === undefined) return;
  const fault = faultOf(() => compileBody(body, 'json'));
  if (fault) report(fault, ['body']);
  if (method === 'GET' || method === 'HEAD') report(`A ${method} request has no body.`, ['body']);
  if (bodyType === 'text' && typeof body !== 'string') report('A text body is text.', ['body']);
  const isPlaceholder = typeof body === 'string' && /^\{\{[^{}]*\}\}$/.test(body);
  if (bodyType === 'form' && !isJsonObject(body) && !isPlaceholder) {
    report('A form is an object, with a member for each field.', ['body']);
  }
}
