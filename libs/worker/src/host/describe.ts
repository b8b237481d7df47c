import type { CodeHandler } from '@penstock/api';
import { millisecondsOf } from '@penstock/restate';
import type { Handler, Pipeline } from '@penstock/restate/sdk-internals';
import type { Duration } from '@restatedev/restate-sdk';
import type { LoadedPipeline } from '../protocol';
import { admissionRuleOf, formOf, hasFinerRules, schemaOf } from './input-rules';

/** What the catalog says of a pipeline's code. */
export function describePipeline(pipeline: Pipeline): LoadedPipeline {
  const { name, kind, handlers } = pipeline;
  return { name, kind, handlers: handlers.map((handler) => describeHandler(pipeline, handler)) };
}

function describeHandler(pipeline: Pipeline, handler: Handler): CodeHandler {
  const { name, shared } = handler;
  const options = { ...pipeline.options, ...definedIn(handler.options) };
  const { retryPolicy, description } = options;
  const isWorkflowRun = pipeline.kind === 'workflow' && !shared;
  const schema = schemaOf(handler);
  return {
    name,
    shared,
    private: Boolean(pipeline.options.ingressPrivate || options.ingressPrivate),
    description: typeof description === 'string' ? description : null,
    form: schema ? formOf(schema) : null,
    inputSchema: schema ? admissionRuleOf(schema) : null,
    ...(schema && hasFinerRules(schema) && { hasFinerRules: true }),
    options: {
      retryPolicy: retryPolicy && {
        ...retryPolicy,
        initialInterval: optionalMs(retryPolicy.initialInterval),
        maxInterval: optionalMs(retryPolicy.maxInterval),
      },
      inactivityTimeout: optionalMs(options.inactivityTimeout),
      abortTimeout: optionalMs(options.abortTimeout),
      retention: optionalMs(
        isWorkflowRun ? options.workflowRetention : options.idempotencyRetention,
      ),
      enableLazyState: options.enableLazyState,
    },
  };
}

function definedIn<T extends object>(object: T): Partial<T> {
  const defined: Partial<T> = {};
  for (const key in object) if (object[key] !== undefined) defined[key] = object[key];
  return defined;
}

function optionalMs(duration: Duration | number | undefined): number | undefined {
  return duration === undefined ? undefined : millisecondsOf(duration);
}
