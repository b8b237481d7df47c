import type { JsonObject } from '@penstock/json';
import {
  closedObject,
  literal,
  namedMembers,
  nonEmptyText,
  numberAsText,
  oneOf,
  refuseSave,
  saveRule,
  type Report,
} from '@penstock/validation';
import { z } from 'zod';
import { SyntaxFault } from '../paths/parse';
import { compileWriter } from '../paths/write';
import { compileBody } from '../requests/body';
import { bodyShapeFault, checkBodyLabel } from '../requests/body-label';
import { headerNameFault, headerValueFault } from '../requests/headers';
import { compileRequest } from '../requests/request';
import { parseUrlTemplate } from '../requests/url';
import { StepError } from '../runtime/step-error';
import { faultOf, parsedBy, targetSchema } from '../schemas/fields';
import { placeholderMistake } from '../templates/placeholders';
import { parseTemplate } from '../templates/template';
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
}).superRefine(saveRule(placeholderMistake));

const configSchema = closedObject(
  {
    method: z.preprocess(upperCased, oneOf('method', METHODS)),
    url: z.string().superRefine(saveRule(placeholderMistake)).meta({ format: 'template' }),
    headers: namedMembers(z.preprocess(numberAsText, headerValue), headerName).optional(),
    body: literal.superRefine(saveRule(placeholderMistake)).optional(),
    bodyType: oneOf('body type', ['json', 'form', 'xml', 'text']).optional(),
    connection: nonEmptyText.optional(),
    saveAs: targetSchema.optional(),
    timeoutMs: z.int().min(1).max(LONGEST_TIMEOUT_MS).optional(),
  },
  checkUrlAndBody,
).superRefine((config, context) =>
  checkBodyLabel(config, (message, at) => refuseSave(context, message, at)),
);

export const httpRequestNode = defineNode({
  type: 'http-request',
  summary: 'Sends an HTTP request, and fails unless the answer is 2xx.',
  config: configSchema,
  pure: false,
  branches: ['success'],
  compile(config) {
    const { connection, saveAs, timeoutMs = DEFAULT_TIMEOUT_MS } = config;
    const fillRequest = compileRequest(config);
    const needsBody = saveAs !== undefined;
    const save = saveAs === undefined ? undefined : compileWriter(saveAs);

    return async (scope, { effects }) => {
      const request = fillRequest(scope);
      const { shown } = request;
      const reply = await effects.request({ ...request, connection, timeoutMs, needsBody });

      const summary = `${shown.method} ${shown.url} answered ${reply.status}`;
      const outcome = { output: reply, scope: save?.(scope, reply) };
      if (reply.status < 200 || reply.status > 299) throw new StepError('http', summary, outcome);
      return { ...outcome, logs: [summary] };
    };
  },
});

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
  const shapeFault = bodyShapeFault(body, bodyType);
  if (shapeFault) report(shapeFault, ['body']);
}
