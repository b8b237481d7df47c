import { toJson } from '@bufbuild/protobuf';
import { base64Encode } from '@bufbuild/protobuf/wire';
import { parseOwnJson, printJson, type Json, type JsonObject } from '@penstock/json';
import {
  ConnectionAuthSchema,
  type ConnectionAuth,
} from './gen/penstock/registry/v1/connections_pb';
import type { ConcurrencyDocument, IndexDocument } from './pipeline-document';
import type { WebhookReading } from './webhook-document';

/** What one apply can hold. It keeps every other change to the registry waiting. */
export const APPLY_LIMITS = { resources: 5000, bytes: 32 * 1024 * 1024 };

/** Something of an organization's that a file can describe, with its defaults filled in. */
export type Resource =
  | {
      kind: 'graph';
      key: string;
      name: string;
      trigger: string;
      enabled: boolean;
      /** Null where the trigger implies it. */
      gate: boolean | null;
      concurrency: ConcurrencyDocument | null;
      index: IndexDocument;
      definition: Json;
      tests: Json;
    }
  | {
      kind: 'schedule';
      key: string;
      pipeline: string;
      cron: string;
      timezone: string;
      input: Json;
      enabled: boolean;
    }
  | ({ kind: 'webhook'; key: string; scheme: string; enabled: boolean } & WebhookReading)
  | {
      kind: 'connection';
      name: string;
      baseUrl: string;
      auth?: ConnectionAuth | undefined;
      descriptorSet: Uint8Array;
      rate: string;
      maxConcurrent: number;
    }
  | { kind: 'variable'; name: string; value: string };

export type ResourceOf<Kind extends Resource['kind']> = Extract<Resource, { kind: Kind }>;

export function resourceName(resource: Resource): { kind: string; name: string } {
  return { kind: resource.kind, name: 'key' in resource ? resource.key : resource.name };
}

/** Such as `graph "check-order"`. No two resources of an organization have the same. */
export function resourceLabel(resource: Resource): string {
  const { kind, name } = resourceName(resource);
  return `${kind} ${JSON.stringify(name)}`;
}

const DEFAULTS: Record<string, string> = {
  enabled: 'true',
  timezone: '"UTC"',
  input: '{}',
  index: '{}',
  maxConcurrent: '0',
};
const EMPTY = new Set([undefined, 'null', '""', '[]']);

/** The shortest file that describes a resource. Two that mean the same give equal contents. */
export function fileContent(resource: Resource): JsonObject {
  const members = Object.entries(membersOf(resource)).filter(([name, value]) => {
    const printed = value === undefined ? undefined : printJson(value);
    return !EMPTY.has(printed) && printed !== DEFAULTS[name];
  });
  return parseOwnJson<JsonObject>(printJson(Object.fromEntries(members)));
}

function membersOf(resource: Resource): object {
  switch (resource.kind) {
    case 'graph':
      return { ...resource, kind: undefined };
    case 'connection':
      return {
        ...resource,
        auth: resource.auth && toJson(ConnectionAuthSchema, resource.auth),
        descriptorSet: base64Encode(resource.descriptorSet),
      };
    case 'variable':
      return { kind: 'variables', values: { [resource.name]: resource.value } };
    default:
      return resource;
  }
}
