import { fields } from '@penstock/api';
import {
  loopSchema,
  maxStepsSchema,
  reachSchema,
  requestOptionSchemas,
  surfaceSchema,
} from '@penstock/graph';
import { closedObject, namedMembers, numberAsText, oneOf } from '@penstock/validation';
import { z } from 'zod';

// What the files of a features folder may say of agents. In YAML, a name alone is null.

const name = z.preprocess(numberAsText, fields.line(100).min(1));

const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((given) => (typeof given === 'string' ? [given] : given), z.array(item).max(200));

/** It refuses a key that has been pasted in its place, and does not repeat that. */
const variable = z
  .string()
  .regex(
    /^[A-Z_][A-Z\d_]*$/,
    'This must be the name of an environment variable, such as MODEL_API_KEY.',
  );

const url = z.url({ protocol: /^https?$/, error: 'This must be an http or https URL.' });

const dollars = z.number().min(0);

const model = closedObject(
  {
    provider: oneOf('provider', ['anthropic', 'openai', 'google', 'openai-compatible']),
    model: fields.line(200).min(1),
    baseUrl: url.optional(),
    apiKeyEnv: variable.optional(),
    /** For a million tokens. The `input` of a speech model is for a million characters. */
    prices: closedObject({
      input: dollars,
      output: dollars,
      cacheRead: dollars.optional(),
      cacheWrite: dollars.optional(),
    }).optional(),
    concurrency: z.int().min(1).max(10_000).default(8),
    maxOutputTokens: z.int().min(1).optional(),
    structuredOutput: z.boolean().default(true),
    providerOptions: z.record(z.string(), z.json()).optional(),
    maxAttempts: z.int().min(1).max(50).default(5),
    timeoutSeconds: z.number().positive().max(480).default(300),
  },
  ({ provider, baseUrl }, report) => {
    if (provider === 'openai-compatible' && !baseUrl) report('This is missing.', ['baseUrl']);
  },
);

const mcpServer = closedObject(
  {
    command: z.string().min(1).optional(),
    args: z.array(z.preprocess(numberAsText, z.string())).default([]),
    env: namedMembers(z.preprocess(numberAsText, z.string())).default({}),
    passEnv: listOf(variable).default([]),
    url: url.optional(),
    tokenEnv: variable.optional(),
  },
  (server, report) => {
    if (!server.command === !server.url) report('Give a command or a url, and not both.');
  },
);

export type McpServerSettings = z.output<typeof mcpServer>;

const serverName = z
  .string()
  .regex(/^[a-z][a-z\d-]{0,23}$/i, 'A name has up to 24 letters, digits and "-".');

const REPOSITORY = /^[\w-]+\/(?!\.+$)[\w.-]+$/;

/** In a list, each command is its own name. */
const commands = z.preprocess(
  (given) => (Array.isArray(given) ? Object.fromEntries(given.map((each) => [each, each])) : given),
  namedMembers(z.string().min(1)),
);

const repo = closedObject({
  url: fields
    .line(2000)
    .regex(/^[^-]/, 'This must be the address from which git clones it.')
    .refine(
      (text) => !/^https?:\/\/[^/]*@|:\/\/[^/]*:[^/]*@/i.test(text),
      'Leave the login out. The connection has the credential.',
    ),
  base: z
    .preprocess(
      numberAsText,
      z.string().regex(/^[^-\s:*][^\s:*]*$/, "This must be a branch's name."),
    )
    .default('main'),
  connection: name,
  repository: z.string().regex(REPOSITORY, 'Write it as owner/name.').optional(),
  setup: z.string().min(1).optional(),
  commands: commands.default({}),
})
  .transform((given) => {
    const end = given.url
      .replace(/(?:\.git)?\/*$/, '')
      .split(/[/:]/)
      .slice(-2);
    return { ...given, repository: given.repository ?? end.join('/') };
  })
  .refine(({ repository }) => REPOSITORY.test(repository), {
    path: ['repository'],
    error: 'The url does not end in owner/name, so give that here.',
  });

export type RepoSettings = z.output<typeof repo>;

const limits = {
  maxSteps: maxStepsSchema.optional(),
  maxCostUsd: z.number().positive().optional(),
};

const grant = z.preprocess(
  (given) => (typeof given === 'string' ? { name: given } : given),
  closedObject({
    name: z
      .string()
      .regex(
        /^(?=.)[\w-]{0,64}\*?$/,
        'This must be the name of a tool, or the start of a name followed by "*".',
      ),
    risky: z.boolean().optional(),
    assignees: requestOptionSchemas.approval.shape.assignees,
  }),
);

export type Grant = z.output<typeof grant>;

const speaker = {
  role: name.optional(),
  modelRef: name.optional(),
  skills: listOf(name).optional(),
  ...limits,
};

/** The members of `penstock.yaml`. */
export const agentSettings = {
  models: namedMembers(model, fields.line(80).min(1)).nullish(),
  agents: closedObject({ modelRef: name.optional(), ...limits }).nullish(),
  tools: closedObject({ callsPerMinute: z.int().min(1).max(100_000).optional() }).nullish(),
  mcpServers: namedMembers(mcpServer, serverName).nullish(),
  repos: namedMembers(repo, fields.line(100).min(1)).nullish(),
  chat: closedObject({ ...speaker, tools: listOf(grant).optional() }).nullish(),
  loop: closedObject({
    instructions: z.string().max(10_000).optional(),
    remote: name.optional(),
  }).nullish(),
};

export type AgentSettings = z.output<z.ZodObject<typeof agentSettings>>;

/** The members of a scenario's frontmatter. */
export const scenarioAgentSettings = {
  tools: listOf(grant).nullish(),
  agent: closedObject({ ...speaker, interactive: z.boolean().optional() }).nullish(),
  reach: z
    .preprocess((given) => (typeof given === 'string' ? [given] : given), reachSchema)
    .nullish(),
};

export type ScenarioAgentSettings = z.output<z.ZodObject<typeof scenarioAgentSettings>>;

/** The frontmatter of a `.role.md`. */
export const roleSettings = z.object({
  name: z.unknown().optional(),
  description: z.string().nullish(),
  modelRef: name.nullish(),
  skills: listOf(name).nullish(),
  surface: surfaceSchema.nullish(),
  speech: closedObject({
    modelRef: name,
    voice: name,
    format: oneOf('format', ['mp3', 'opus']).default('mp3'),
    instructions: z.string().max(2000).optional(),
  }).nullish(),
  loop: loopSchema.nullish(),
});

/** That of a `.context.md`. */
export const contextSettings = z.object({
  name: z.unknown().optional(),
  description: z.unknown().optional(),
  keyed: z.boolean().nullish(),
});

/** That of a `SKILL.md`, which other programs read too. */
export const skillSettings = z.object({
  name: name.nullish(),
  description: z.string().nullish(),
  license: z.unknown().optional(),
  compatibility: z.unknown().optional(),
  metadata: z.unknown().optional(),
  'allowed-tools': z.unknown().optional(),
});
