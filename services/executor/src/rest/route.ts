import type { Permission } from '@penstock/api';
import type { Limits } from '@penstock/graph';
import { printJson } from '@penstock/json';
import {
  checked,
  parsePayload,
  type HttpAnswer,
  type HttpCall,
  type HttpRoute,
} from '@penstock/service-kit';
import { z } from 'zod';

/** What the OpenAPI document says of a route. */
export interface RouteDescription {
  method: HttpRoute['method'];
  path: string;
  permission: Permission;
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
  handle(request: HttpCall): Promise<HttpAnswer>;
}

interface RouteWithBody<Body> extends RouteDescription {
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
