import { fromJson } from '@bufbuild/protobuf';
import { base64Decode } from '@bufbuild/protobuf/wire';
import { isJsonObject, type Json } from '@penstock/json';
import {
  closedObject,
  findViolations,
  literal,
  namedMembers,
  unknownName,
} from '@penstock/validation';
import { z } from 'zod';
import type { FieldViolation } from './errors';
import { fields } from './fields';
import { ConnectionAuthSchema } from './gen/penstock/registry/v1/connections_pb';
import { gateInFile, graphFileInput } from './pipeline-document';
import type { Resource } from './resource';

// These give each file its shape and its defaults. The values are the registry's to judge.

const text = z
  .string({
    error: ({ input }) => (isBare(input) ? 'This must be text. Put it in quotes.' : undefined),
  })
  .refine((value) => value.isWellFormed(), 'This cannot hold a lone surrogate.');
const optionalText = text.nullish().transform((value) => value ?? '');
const texts = z
  .array(text)
  .nullish()
  .transform((all) => all ?? []);
const enabled = z.boolean().default(true);

/** What YAML makes of text that looks like a number or a truth value. */
function isBare(input: unknown): boolean {
  return input !== undefined && input !== null && !Array.isArray(input) && !isJsonObject(input);
}

const graphFile = graphFileInput.transform((file): Resource[] => {
  const { key, name, trigger, concurrency, definition } = file;
  const settings = {
    enabled: file.enabled ?? true,
    gate: gateInFile(file),
    concurrency: concurrency ?? null,
    index: file.index ?? {},
  };
  return [
    {
      kind: 'graph',
      key,
      name: name ?? '',
      trigger,
      ...settings,
      definition,
      tests: file.tests ?? [],
    },
  ];
});

const scheduleFile = closedObject({
  kind: z.literal('schedule'),
  key: fields.key,
  pipeline: fields.line(100).min(1),
  cron: text,
  timezone: optionalText,
  input: literal.optional().transform((input) => input ?? {}),
  enabled,
}).transform((schedule): Resource[] => [schedule]);

const webhookFile = closedObject({
  kind: z.literal('webhook'),
  key: fields.key,
  scheme: text,
  header: optionalText,
  eventType: optionalText,
  eventTypeHeader: optionalText,
  eventTypeField: optionalText,
  eventTypePrefix: optionalText,
  deliveryIdHeader: optionalText,
  deliveryIdField: optionalText,
  resources: texts,
  authorField: optionalText,
  connection: optionalText,
  enabled,
  secret: z
    .never('A secret does not belong in a file. Set it with: penstock webhook rotate')
    .optional(),
  verifyToken: z
    .never('A secret does not belong in a file. Set it with: penstock webhook update')
    .optional(),
}).transform((webhook): Resource[] => [webhook]);

/** A `ConnectionAuth`, as protobuf's JSON, which leaves out what is empty. */
const auth = closedObject(
  {
    secret: text,
    basic: closedObject({ username: text.optional() }).optional(),
    bearer: closedObject({}).optional(),
    header: closedObject({ name: text }).optional(),
    oauth2: closedObject({
      tokenUrl: text,
      clientId: text,
      scopes: z.array(text).optional(),
      audience: text.optional(),
      credentialsInBody: z.boolean().optional(),
    }).optional(),
    githubApp: closedObject({ appId: text, installationId: text }).optional(),
  },
  ({ secret: _, ...schemes }, report) => {
    if (Object.values(schemes).filter((scheme) => scheme !== undefined).length === 1) {
      return;
    }
    report('Give exactly one of basic, bearer, header, oauth2 and githubApp, as in "bearer: {}".');
  },
);

const connectionFile = closedObject({
  kind: z.literal('connection'),
  name: text,
  baseUrl: text,
  auth: auth.nullish(),
  rate: optionalText,
  maxConcurrent: z.int().default(0),
  descriptorSet: z
    .base64('This must be base64. To name a file, write descriptorSetFile.')
    .optional(),
}).transform(({ auth: given, descriptorSet = '', ...connection }): Resource[] => [
  {
    ...connection,
    auth: given ? fromJson(ConnectionAuthSchema, given) : undefined,
    descriptorSet: base64Decode(descriptorSet),
  },
]);

const variablesFile = closedObject({
  kind: z.literal('variables'),
  values: namedMembers(text),
}).transform(({ values }) =>
  Object.entries(values).map(([name, value]): Resource => ({ kind: 'variable', name, value })),
);

const FILES = new Map<unknown, z.ZodType<Resource[]>>([
  ['graph', graphFile],
  ['schedule', scheduleFile],
  ['webhook', webhookFile],
  ['connection', connectionFile],
  ['variables', variablesFile],
]);
const KINDS = [...FILES.keys()].map(String);

/** What a file describes, or else what is wrong with its shape. */
export function readResources(content: Json): {
  resources: Resource[];
  violations: FieldViolation[];
} {
  const refuse = (path: string, message: string) => ({
    resources: [],
    violations: [{ path, message }],
  });
  if (!isJsonObject(content)) return refuse('', 'A file must hold one object.');
  if (('nodes' in content || 'steps' in content) && !('definition' in content)) {
    return refuse('', 'This is a bare definition. Write it as { key, trigger, definition }.');
  }
  if (isJsonObject(content.code)) return refuse('code', 'A code pipeline comes from its worker.');
  if (!['kind', 'trigger', 'definition'].some((member) => member in content)) {
    const others = KINDS.slice(1).join(', ');
    return refuse('kind', `A file has a graph's trigger and definition, or a kind: ${others}.`);
  }

  const { kind = 'graph' } = content;
  const schema = FILES.get(kind);
  if (!schema) return refuse('kind', unknownName('kind', kind, KINDS));
  const { data } = schema.safeParse(content);
  return { resources: data ?? [], violations: data ? [] : findViolations(schema, content) };
}

/** Says in which file a fault lies. */
export function inFile(file: string, { path, message }: FieldViolation): FieldViolation {
  return { path: path ? `${file}: ${path}` : file, message };
}
