import type { JsonObject } from '@penstock/json';
import {
  closedObject,
  literal,
  namedMembers,
  nonEmptyText,
  oneOf,
  refuseSave,
  saveRule,
  type Report,
} from '@penstock/validation';
import { z } from 'zod';
import { compileSaveAs } from '../paths/write';
import { compileBody } from '../requests/body';
import { bodyShapeFault, checkBodyLabel } from '../requests/body-label';
import { headerNameSchema, headerValueSchema } from '../requests/headers';
import { isSuccess, summaryOf } from '../requests/replies';
import { compileRequest, DEFAULT_TIMEOUT_MS, timeoutSchema } from '../requests/request';
import { parseUrlTemplate } from '../requests/url';
import { StepError } from '../runtime/step-error';
import { faultOf, targetSchema } from '../schemas/fields';
import { placeholderMistake } from '../templates/placeholders';
import { defineNode } from './node-type';

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'] as const;

const upperCased = (value: unknown) => (typeof value === 'string' ? value.toUpperCase() : value);

const configSchema = closedObject(
  {
    method: z.preprocess(upperCased, oneOf('method', METHODS)),
    url: z.string().superRefine(saveRule(placeholderMistake)).meta({ format: 'template' }),
    headers: namedMembers(headerValueSchema, headerNameSchema).optional(),
    body: literal.superRefine(saveRule(placeholderMistake)).optional(),
    bodyType: oneOf('body type', ['json', 'form', 'xml', 'text']).optional(),
    connection: nonEmptyText.optional(),
    saveAs: targetSchema.optional(),
    timeoutMs: timeoutSchema.optional(),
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
    const save = compileSaveAs(saveAs);

    return async (scope, { effects }) => {
      const call = {
        protocol: 'http' as const,
        connection,
        timeoutMs,
        needsBody,
        ...fillRequest(scope),
      };
      const reply = await effects.request(call);

      const summary = summaryOf(call, reply);
      const outcome = { output: reply, scope: save?.(scope, reply) };
      if (!isSuccess(call, reply)) throw new StepError('http', summary, outcome);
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
