import type { Permission } from '@penstock/api';
import { printJson } from '@penstock/json';
import {
  checked,
  parsePayload,
  type HttpAnswer,
  type HttpCall,
  type HttpRoute,
} from '@penstock/service-kit';
import type { Limits } from '@penstock/validation';
import { z } from 'zod';

/** What the OpenAPI document says of a route. */
export interface RouteDescription {
  method: HttpRoute['method'];
  path: string;
  /** Unset for a route that takes no key. */
  permission?: Permission;
  operationId: string;
  summary: string;
  body?: z.ZodType;
  /** Takes `?pageSize=&pageToken=`. */
  paged?: true;
  /** Optional request headers, with what each does. */
  headers?: Record<string, string>;
  /** By status, errors aside. */
  answers: Record<number, [description: string, shape?: z.ZodType]>;
}

export interface RestRoute extends RouteDescription {
  permission: Permission;
  /** It is also open to a key that may read only its own runs, and shows that key no other. */
  ownRuns?: true;
  handle(request: HttpCall): Promise<HttpAnswer>;
}

interface RouteWithBody<Body> extends RouteDescription {
  permission: Permission;
  body: z.ZodType<Body>;
  handle(request: Omit<HttpCall, 'body'> & { body: Body; bodyBytes: number }): Promise<HttpAnswer>;
}

/** A route whose body is checked by the same schema that describes it. */
export function restRoute<Body>(limits: Limits, route: RouteWithBody<Body>): RestRoute {
  return {
    ...route,
    handle(request) {
      const body = checked(route.body, parsePayload(request.body, { field: '', limits }));
      return route.handle({ ...request, body, bodyBytes: Buffer.byteLength(request.body) });
    },
  };
}

export const IDEMPOTENCY_KEY = {
  'Idempotency-Key': 'Repeating a key returns the first answer, and creates nothing.',
};

/** Text that can be passed on in a protobuf message. */
export const wellFormedText = z
  .string()
  .refine((value) => value.isWellFormed(), 'This cannot hold a lone surrogate.');

const pagingRule = z.object({
  pageSize: z
    .string()
    .regex(/^\d{0,9}$/, 'This must be a whole number.')
    .transform(Number)
    .default(0),
  pageToken: z.string().default(''),
});

export function pagingOf({ query }: HttpCall) {
  return checked(pagingRule, query);
}

export function answer(document: unknown, status = 200): HttpAnswer {
  return { status, json: printJson(document) };
}
