import { definitionJsonSchema } from '@penstock/graph';
import type { HttpRoute } from '@penstock/service-kit';
import { z } from 'zod';
import type { RouteDescription } from '../shared/rest/route';
import { errorShape } from './shapes';

const ERRORS = {
  400: 'The request or the definition is faulty. See its violations.',
  401: 'The key is missing, unknown, revoked or expired.',
  403: 'The key lacks the permission.',
  404: 'There is no such thing in this organization.',
  409: 'The key is in use, or the etag is stale.',
  413: 'The request is over the size limit.',
  429: 'The organization is over its rate limit, or its queue is full.',
  503: 'No answer could be reached. This is never a pass.',
};

type Components = Record<string, unknown>;

export function openApiRoute(routes: RouteDescription[]): HttpRoute {
  return {
    method: 'GET',
    path: '/api/openapi.json',
    json: JSON.stringify(openApiDocument(routes)),
  };
}

function openApiDocument(routes: RouteDescription[]) {
  const schemas: Components = {};
  schemas.Definition = hoist(definitionJsonSchema(), schemas, '#/components/schemas/Definition');

  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route, schemas) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Penstock', version: 'v1', description: 'The REST routes of Penstock.' },
    security: [{ apiKey: [] }],
    paths,
    components: { securitySchemes: { apiKey: { type: 'http', scheme: 'bearer' } }, schemas },
  };
}

function operationOf(route: RouteDescription, schemas: Components) {
  const content = (shape: z.ZodType, io: 'input' | 'output') => ({
    'application/json': {
      schema: hoist(z.toJSONSchema(shape, { io, unrepresentable: 'any' }), schemas),
    },
  });
  const answers = Object.entries(route.answers).map(([status, [description, shape]]) => [
    status,
    { description, content: shape && content(shape, 'output') },
  ]);
  const errors = Object.entries(ERRORS).map(([status, description]) => [
    status,
    { description, content: content(errorShape, 'output') },
  ]);
  return {
    operationId: route.operationId,
    summary: route.summary,
    description: route.permission && `Needs the permission \`${route.permission}\`.`,
    security: route.permission ? undefined : [],
    parameters: parametersOf(route),
    requestBody: route.body && { required: true, content: content(route.body, 'input') },
    responses: Object.fromEntries([...answers, ...errors]),
  };
}

function parametersOf({ path, paged, headers = {} }: RouteDescription): object[] {
  const text = { type: 'string' };
  const paging = [
    { name: 'pageSize', in: 'query', schema: { type: 'integer', minimum: 0, default: 50 } },
    { name: 'pageToken', in: 'query', schema: text },
  ];
  return [
    ...[...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
      name,
      in: 'path',
      required: true,
      schema: text,
    })),
    ...(paged ? paging : []),
    ...Object.entries(headers).map(([name, description]) => ({
      name,
      in: 'header',
      description,
      schema: text,
    })),
  ];
}

/** Moves a JSON Schema's `$defs` among the document's components, where OpenAPI tools look. */
function hoist(schema: object, schemas: Components, self = '#'): object {
  const relinked = JSON.stringify(schema)
    .replaceAll('"$ref":"#"', `"$ref":"${self}"`)
    .replaceAll('"$ref":"#/$defs/', '"$ref":"#/components/schemas/');
  const { $schema: _dialect, $defs, ...rest } = JSON.parse(relinked);
  Object.assign(schemas, $defs);
  return rest;
}
