import { isJsonObject } from '@penstock/json';
import { closedObject, literal, namedMembers, nonEmptyText, saveRule } from '@penstock/validation';
import { z } from 'zod';
import { compileSaveAs } from '../paths/write';
import { compileBody } from '../requests/body';
import { headerNameSchema, headerValueSchema } from '../requests/headers';
import { grpcOutputOf, isSuccess, summaryOf } from '../requests/replies';
import { compileRequest, DEFAULT_TIMEOUT_MS, timeoutSchema } from '../requests/request';
import { StepError } from '../runtime/step-error';
import { faultOf, targetSchema } from '../schemas/fields';
import { placeholderMistake } from '../templates/placeholders';
import { defineNode } from './node-type';

const metadataName = headerNameSchema
  .regex(/^[\w.-]+$/, 'A name in metadata has only letters, digits, "_", "." and "-".')
  .refine((name) => !/^(?:grpc-.*|te|content-type)$/i.test(name), 'gRPC sets this itself.');

const requestSchema = literal
  .superRefine((request, context) => {
    const isWhole =
      isJsonObject(request) || (typeof request === 'string' && request.includes('{{'));
    const message = isWhole
      ? faultOf(() => compileBody(request, 'json'))
      : 'This must be an object, or a placeholder that gives one.';
    if (message) context.addIssue({ code: 'custom', message });
  })
  .superRefine(saveRule(placeholderMistake));

export const grpcRequestNode = defineNode({
  type: 'grpc-request',
  summary: 'Calls a unary gRPC method, and fails unless its status is OK.',
  config: closedObject({
    connection: nonEmptyText,
    method: z
      .string()
      .regex(
        /^\/?\w+(?:\.\w+)*\/\w+$/,
        'Write the service and the method, as in shop.v1.Stock/Reserve.',
      ),
    request: requestSchema.optional(),
    metadata: namedMembers(headerValueSchema, metadataName).optional(),
    saveAs: targetSchema.optional(),
    timeoutMs: timeoutSchema.optional(),
  }),
  pure: false,
  branches: ['success'],
  compile({ connection, method, request = {}, metadata, saveAs, timeoutMs = DEFAULT_TIMEOUT_MS }) {
    const fillRequest = compileRequest({
      connection,
      method: 'gRPC',
      url: method.replace(/^\/?/, '/'),
      headers: metadata,
      body: request,
      bodyType: 'json',
    });
    const needsBody = saveAs !== undefined;
    const save = compileSaveAs(saveAs);

    return async (scope, { effects }) => {
      const call = {
        protocol: 'grpc' as const,
        connection,
        timeoutMs,
        needsBody,
        ...fillRequest(scope),
      };
      const reply = await effects.request(call);
      const [output, summary] = [grpcOutputOf(reply), summaryOf(call, reply)];
      const outcome = { output, scope: save?.(scope, output) };
      if (!isSuccess(call, reply)) throw new StepError('grpc', summary, outcome);
      return { ...outcome, logs: [summary] };
    };
  },
});
