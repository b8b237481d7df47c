// Every environment variable of Penstock. `readConfig` takes its defaults from here, and so does the
// manual's page of settings. The part that reads a variable says which values are valid.
import { DEFAULT_LIMITS } from '@penstock/validation/limits';
import { DEFAULT_CONNECTION_AGE_MS } from './defaults';

export interface SettingInfo {
  /** The processes that read it. */
  readBy: string;
  /** What it means, in Markdown. */
  about: string;
  /** Written as an operator would write it. */
  default?: string;
  isRequired?: true;
}

const required = (readBy: string, about: string): SettingInfo => ({
  readBy,
  about,
  isRequired: true,
});
const optional = (readBy: string, about: string): SettingInfo => ({ readBy, about });
const byDefault = (value: string | number, readBy: string, about: string): SettingInfo => ({
  readBy,
  about,
  default: String(value),
});
const inMiB = (bytes: number) => `${bytes / 2 ** 20}MiB`;

const ALL = 'All services';

const STORAGE = {
  PENSTOCK_DATABASE_URL: required(ALL, 'The URL of Postgres, which starts with `postgres://`.'),
  PENSTOCK_DATABASE_POOL_SIZE: byDefault(
    10,
    ALL,
    'The most connections to Postgres that one service opens.',
  ),
  PENSTOCK_NATS_URL: required(
    ALL,
    'The URL of NATS, which starts with `nats://` or `tls://`. It may hold `token@` or `user:password@`.',
  ),
  PENSTOCK_NATS_REPLICAS: byDefault(1, ALL, 'How many copies of the event stream NATS keeps.'),
  PENSTOCK_S3_BUCKET: optional(
    'Runner',
    "The S3 bucket in which new blobs are kept. Without one, they are kept in Postgres. The region and the credentials come from the usual `AWS_` variables, or from the pod's role.",
  ),
  PENSTOCK_S3_ENDPOINT: optional(
    'Runner',
    "The URL of a server with S3's API, if you do not use Amazon's.",
  ),
  PENSTOCK_AUDIT_RETENTION_DAYS: byDefault(
    365,
    'Observability',
    'How many days the audit log keeps an entry.',
  ),
};

const KEYS = {
  PENSTOCK_SERVICE_KEY: required(
    ALL,
    'The key with which the services call each other. It has 32 or more characters, and is the same everywhere. Make one with `openssl rand -hex 32`.',
  ),
  PENSTOCK_OPERATOR_KEY: required(
    'Registry',
    'The key that creates organizations. Make it like the service key, from which it must differ.',
  ),
  PENSTOCK_ENCRYPTION_KEY: required(
    'Registry, notifier',
    'The key that encrypts stored secrets. If you lose it, you lose them. Make one with `openssl rand -base64 32`.',
  ),
  PENSTOCK_DECRYPTION_KEYS: optional(
    'Registry, notifier',
    'More encryption keys, separated by commas, which are used only to decrypt. You need them during a rotation.',
  ),
};

const ADDRESSES = {
  PENSTOCK_PUBLIC_URL: required(
    'Registry, hitl, notifier',
    'The URL at which people, chat providers and senders of webhooks reach the installation.',
  ),
  PENSTOCK_REGISTRY_URL: required('All but the registry', 'The URL of the registry.'),
  PENSTOCK_OBSERVABILITY_URL: required('Executor, notifier', 'The URL of observability.'),
  PENSTOCK_HITL_URL: required('Runner, notifier', 'The URL of hitl.'),
  PENSTOCK_NOTIFIER_URL: required('Runner', 'The URL of the notifier.'),
  PENSTOCK_TRACE_URL: optional(
    'Notifier, observability',
    'The address of a trace in your trace viewer, such as `https://jaeger.example/trace/{traceId}`. Alerts and the console link to it.',
  ),
  PENSTOCK_SPAMBOT_CHECK_INTERVAL: byDefault(
    '15m',
    'Notifier',
    'How often a Telegram user account that is limited asks @SpamBot whether it still is.',
  ),
  PENSTOCK_TELEGRAM_PUBLIC_KEY: optional(
    'Notifier',
    "One more RSA key to trust when a Telegram user account signs in, as PEM. Telegram's usual keys are built in.",
  ),
  PENSTOCK_EGRESS_ALLOW: optional(
    'Executor, notifier',
    'The private hosts and CIDR ranges that graphs and channels may call, separated by commas. Each can have a port.',
  ),
  PENSTOCK_EGRESS_PROXY: optional(
    'Executor, notifier',
    'The URL of a proxy through which graphs and channels make all their calls.',
  ),
};

const SERVING = {
  PENSTOCK_HOST: optional(
    'All services, worker',
    'The address to listen on. By default, a service listens on every address.',
  ),
  PENSTOCK_PORT: byDefault(7400, ALL, 'The port to listen on.'),
  PENSTOCK_TLS_CERT_FILE: optional(
    ALL,
    'A certificate in PEM form. With one, the port speaks only TLS. A renewal needs no restart.',
  ),
  PENSTOCK_TLS_KEY_FILE: optional(ALL, 'The private key of that certificate, in PEM form.'),
  PENSTOCK_MAX_CONNECTION_AGE: byDefault(
    `${DEFAULT_CONNECTION_AGE_MS / 1000}s`,
    ALL,
    "A connection of this age is closed once its calls have ended, so that its client finds new replicas. An Ingress's connection is left open.",
  ),
  PENSTOCK_EXECUTOR_ROLE: byDefault(
    'both',
    'Executor',
    'The role of this executor: `gate`, `runner` or `both`. The option `--role` does the same.',
  ),
  PENSTOCK_STALE_LIMIT: byDefault(
    '60s',
    'All but the registry',
    'How long a service goes on answering from its caches while it cannot reach the registry.',
  ),
  PENSTOCK_LOG_LEVEL: byDefault(
    'info',
    'All services, worker',
    'One of `debug`, `info`, `warn`, `error` and `silent`. `debug` adds a line for each call. Logs are JSON on standard error.',
  ),
};

const DURABLE_RUNS = {
  PENSTOCK_RESTATE_INGRESS_URL: required(
    'Runner, hitl',
    "The URL of Restate's ingress. Give it to the gate and the notifier too, so that their egress guard refuses that address.",
  ),
  PENSTOCK_RESTATE_ADMIN_URL: required(
    'Runner',
    "The URL of Restate's admin port. Give it to the gate and the notifier too, for the same reason.",
  ),
  PENSTOCK_RESTATE_IDENTITY_KEYS: required(
    'Runner',
    'The public keys with which Restate signs its calls, separated by commas.',
  ),
  PENSTOCK_ENDPOINT_URL: required(
    'Runner',
    'The URL at which Restate reaches the runners, over HTTP/2. It is the same on every replica.',
  ),
  PENSTOCK_ENDPOINT_PORT: byDefault(7401, 'Runner', 'The port behind that URL.'),
  PENSTOCK_SUSPEND_AFTER_MS: byDefault(
    2000,
    'Runner',
    "The milliseconds, from 0 to 600000, for which a waiting run stays in the memory of a runner or a worker. A graph's run leaves at once if it waits for people, or for longer than this. For testing, 0 makes Restate execute every run and replay it at each step.",
  ),
  PENSTOCK_KV_QUOTA: byDefault(
    '1GiB',
    'Runner',
    'The most that each organization can keep in the key-value store of code and agents. An entry counts as its scope, key and value, and 100 bytes more.',
  ),
  PENSTOCK_BLOB_QUOTA: byDefault(
    '10GiB',
    'Runner',
    'The most that each organization can keep in blobs.',
  ),
  PENSTOCK_WORKER_NETWORKS: byDefault(
    'localhost,127.0.0.0/8,::1',
    'Runner',
    'The hosts and CIDR ranges that workers may be at, separated by commas. Each can have a port. A worker whose URL has a name must match a host, such as `*.svc.cluster.local:7402`, and not a range.',
  ),
  PENSTOCK_REMOVED_AFTER: byDefault(
    '5m',
    'Runner',
    "How long a code pipeline's file can be gone before its live runs are ended.",
  ),
  PENSTOCK_GITHUB_POLL_INTERVAL: byDefault(
    '5m',
    'Runner',
    'How often a pull request that a run waits on is polled.',
  ),
};

const LIMITS = {
  PENSTOCK_MAX_PAYLOAD_BYTES: byDefault(
    inMiB(DEFAULT_LIMITS.maxPayloadBytes),
    ALL,
    "The largest size of a call's body, of a run's data and of a partner's reply.",
  ),
  PENSTOCK_MAX_DEPTH: byDefault(
    DEFAULT_LIMITS.maxDepth,
    ALL,
    'How deeply any of those may be nested. It can be at most 256.',
  ),
  PENSTOCK_MAX_NODES: byDefault(
    DEFAULT_LIMITS.maxNodes,
    ALL,
    'The most nodes in a graph. A graph may have ten times as many edges.',
  ),
  PENSTOCK_MAX_STEPS: byDefault(DEFAULT_LIMITS.maxSteps, ALL, 'The most steps in a run.'),
  PENSTOCK_MAX_RECORD_BYTES: byDefault(
    inMiB(DEFAULT_LIMITS.maxRecordBytes),
    ALL,
    'The most that the steps of one run may record.',
  ),
  PENSTOCK_RATE_LIMIT: byDefault(
    20_000,
    ALL,
    'The most calls a second that one organization may make to one replica.',
  ),
  PENSTOCK_MAX_QUEUED_RUNS: byDefault(
    1_000_000,
    'Runner',
    "The most runs in an organization's queue. Beyond it, calls and webhooks get 429. Repeated calls, and the events that runs emit, are still accepted.",
  ),
  PENSTOCK_MAX_ACTIVE_RUNS: byDefault(
    200,
    'Runner',
    'The most durable runs that an organization has at work at one time.',
  ),
  PENSTOCK_MAX_CHAIN_DEPTH: byDefault(
    32,
    'Runner',
    'The greatest depth of a chain of runs that start each other.',
  ),
  PENSTOCK_MAX_CHAIN_RUNS: byDefault(10_000, 'Runner', 'The most runs in one such chain.'),
  PENSTOCK_STREAM_RETENTION: byDefault(
    '24h',
    'Observability',
    'How long the stream keeps an event that has been read. A watch can resume from that far back, and an erased payload stays in the stream for that long.',
  ),
  PENSTOCK_STREAM_MAX_BYTES: byDefault(
    '1GiB',
    ALL,
    'The size of the event stream in NATS. While it is full, events wait in an outbox in Postgres.',
  ),
  PENSTOCK_OUTBOX_LIMIT: byDefault(
    1_000_000,
    'All services but observability',
    "The most batches of events in a service's outbox. Beyond it, calls get 503.",
  ),
};

const SIGN_IN = {
  PENSTOCK_OIDC_ISSUER: optional(
    'Registry',
    'The URL of your OpenID provider. Set this and the audience to let people sign in.',
  ),
  PENSTOCK_OIDC_AUDIENCE: optional(
    'Registry',
    "The `aud` that tokens must have. For most providers, this is the client's id.",
  ),
  PENSTOCK_OIDC_CLIENT_ID: optional(
    'Registry',
    "The id of the console's client, if it differs from the audience. That client's ID tokens are accepted too.",
  ),
  PENSTOCK_OIDC_CLIENT_SECRET: optional('Registry', 'The secret of that client.'),
  PENSTOCK_OIDC_SCOPES: byDefault(
    'openid email',
    'Registry',
    'The scopes to ask for. If they give no refresh token, people sign in again whenever their token expires.',
  ),
  PENSTOCK_OIDC_EXTRA_PARAMS: optional(
    'Registry',
    "More parameters for the provider's sign-in page, written as a query string.",
  ),
  PENSTOCK_OIDC_SUBJECT_CLAIM: byDefault(
    'sub',
    'Registry',
    "The claim that is compared with a member's `--subject`.",
  ),
};

const WORKERS_AND_COMMAND = {
  PENSTOCK_URL: optional(
    'Command, worker',
    'The URL of the installation. Without it, the local stack of the current folder is called.',
  ),
  PENSTOCK_API_KEY: optional(
    'Command, worker',
    "An API key, or a person's OIDC token. It is required with `PENSTOCK_URL`. A worker's key has the role `worker`.",
  ),
  PENSTOCK_ORGANIZATION: optional(
    'Command',
    'The organization to act in, for a person who is a member of several.',
  ),
  PENSTOCK_API_KEY_FILE: optional(
    'Worker',
    'A file with the keys of the organizations that the worker serves, one on each line. You can also put several keys in `PENSTOCK_API_KEY`, with commas between them.',
  ),
  PENSTOCK_WORKER_URL: optional(
    'Worker',
    'The URL at which Restate reaches the worker. Without it, the worker listens on the address from which it reaches `PENSTOCK_URL`, and gives Restate that.',
  ),
  PENSTOCK_WORKER_PORT: optional(
    'Worker',
    'The port behind that URL. It is 7402 if the URL is set, and otherwise any free port.',
  ),
  PENSTOCK_WORKER_HEALTH_PORT: optional(
    'Worker',
    'A port on which to serve `/healthz`, `/readyz` and `/servingz`. The last says whether Restate is sending the worker work.',
  ),
  PENSTOCK_TOOLS_DIR: optional(
    'Command',
    'The folder into which `penstock setup` unpacks Postgres and nats-server.',
  ),
};

/** By the headings under which the manual lists them. */
export const SETTING_GROUPS = {
  Storage: STORAGE,
  Keys: KEYS,
  Addresses: ADDRESSES,
  Serving: SERVING,
  'Durable runs': DURABLE_RUNS,
  Limits: LIMITS,
  'Sign-in': SIGN_IN,
  'Workers and the command': WORKERS_AND_COMMAND,
};

type NamesIn<Group> = Group extends unknown ? keyof Group : never;

export type SettingName = NamesIn<(typeof SETTING_GROUPS)[keyof typeof SETTING_GROUPS]>;

export const SETTINGS: ReadonlyMap<string, SettingInfo> = new Map(
  Object.values(SETTING_GROUPS).flatMap((group) => Object.entries(group)),
);
