import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { createFileRegistry, fromBinary } from '@bufbuild/protobuf';
import { FileDescriptorSetSchema } from '@bufbuild/protobuf/wkt';
import {
  accessOf,
  BlobService,
  BulkActionService,
  ChannelService,
  ConnectionService,
  GroupService,
  HelperService,
  MemberService,
  PERMISSIONS,
  PUBLIC_SERVICES,
  ScheduleService,
  SecretService,
  SessionService,
  VariableService,
  WebhookService,
} from '@penstock/api';
import { chain, nodes, Office, ROOT, Tenant, useStack } from '@penstock/test-harness';

// From the protos themselves, so that no RPC can be left out of this test.
const image = execFileSync(join(ROOT, 'node_modules/.bin/buf'), [
  'build',
  '--as-file-descriptor-set',
  '-o',
  '-',
]);
const RPCS = [...createFileRegistry(fromBinary(FileDescriptorSetSchema, image))]
  .filter(({ kind }) => kind === 'service')
  .flatMap(({ typeName, methods }) =>
    methods.map((method) => ({
      service: typeName,
      name: method.name,
      access: accessOf(method),
      isStream: method.methodKind !== 'unary',
    })),
  );
const FOR_MEMBERS = RPCS.filter(({ access }) => access.permission);

const stack = useStack();
let victim;
let stranger;
let theirs;

beforeAll(async () => {
  [victim, stranger] = [await Tenant.create(stack), await Tenant.create(stack)];
  const { id, trigger } = await victim.save(chain(nodes.atLeast(50)), { key: 'theirs' });
  const run = (await victim.gate(trigger, {})).body;
  await victim.recorded(run.id);
  await victim
    .client(SecretService)
    .setSecret({ name: 'theirs', value: 'v', hosts: ['erp.example'] });
  await victim.client(VariableService).setVariable({ name: 'theirs', value: 'v' });
  await victim
    .client(ConnectionService)
    .createConnection({ connection: { name: 'theirs', baseUrl: 'https://erp.example' } });
  await victim
    .client(WebhookService)
    .createWebhook({ webhook: { key: 'theirs', scheme: 'token' } });
  await victim
    .client(ScheduleService)
    .createSchedule({ schedule: { key: 'theirs', pipeline: id, cron: '0 0 29 2 *' } });

  const [waiting, failing] = [
    await victim.listen(chain(nodes.wait(3_600_000))),
    await victim.listen(chain({ id: 'theirs', type: 'fail', config: { message: 'theirs' } })),
  ];
  await victim.rest(`PUT /api/pipelines/${waiting.id}/candidate`, {
    definition: chain(nodes.wait(1)),
  });
  const subject = { type: 'order', id: 'theirs' };
  const [live, doomed] = [
    await victim.publish(waiting.type, {}, { subject }),
    await victim.publish(waiting.type),
  ];
  const { id: deadLetter } = await victim.ended(await victim.publish(failing.type));
  const organization = victim.organization.id;
  await victim.client(GroupService).createGroup({ name: 'theirs' });
  const member = { email: 'theirs@example.com', role: 'viewer' };
  await victim.client(MemberService).createMember({ member });
  const channel = { name: 'theirs', kind: 'webhook', url: 'https://erp.example' };
  await victim.client(ChannelService).setChannel({ channel });
  const office = new Office({}, victim);
  await office.send({ text: 'theirs' });
  const requests = {
    asked: await office.open({ title: 'theirs' }),
    dropped: await office.open({}),
    page: await office.open({ kind: 'widget', widget: { html: '<p>' } }),
  };
  const { bulkAction } = await victim
    .client(BulkActionService)
    .startBulkAction({ action: 'resume', runIds: [live] });
  theirs = {
    ...requests,
    organization,
    key: victim.keyId,
    pipeline: id,
    run: run.id,
    live,
    doomed,
    deadLetter,
    bulkActionId: bulkAction.id,
    tried: waiting.id,
  };
});

const call = (tenant, { service, name }, request = {}, headers = {}) =>
  tenant.rest(`POST /${service}/${name}`, request, headers);

/** Gives the code that a stream ends with before its first message, or "ok". */
async function openStream(tenant, { service, name }, request = {}, headers = {}) {
  const message = Buffer.from(JSON.stringify(request));
  const body = Buffer.concat([Buffer.alloc(5), message]);
  body.writeUInt32BE(message.length, 1);
  const response = await fetch(`${stack.dev.url}/${service}/${name}`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${tenant.apiKey}`,
      ...headers,
      'content-type': 'application/connect+json',
    },
    body,
  });
  for await (const frame of response.body) {
    return /"code":"(\w+)"/.exec(Buffer.from(frame).toString())?.[1] ?? 'ok';
  }
}

async function codeOf(tenant, rpc, ...rest) {
  if (rpc.isStream) return openStream(tenant, rpc, ...rest);
  const { status, body } = await call(tenant, rpc, ...rest);
  return status === 200 ? 'ok' : body.code;
}

/** For each RPC that can name something, a request that names the victim's. */
const namingTheirs = ({
  organization,
  key,
  pipeline,
  run,
  live,
  doomed,
  deadLetter,
  asked,
  dropped,
  page,
  bulkActionId,
  tried,
}) => ({
  GetOrganization: { organization },
  UpdateOrganization: { organization: { id: organization, retentionDays: 1 } },
  CreateApiKey: { organization, role: 'viewer' },
  ListApiKeys: { organization },
  RevokeApiKey: { id: key },
  GetPipeline: { pipeline },
  GetTelegramStartLink: { pipeline },
  UpdatePipeline: { pipeline: { id: pipeline, name: 'Mine' } },
  DeletePipeline: { pipeline },
  ListPipelineVersions: { pipeline },
  GetPipelineVersion: { pipeline, version: 1 },
  RollbackPipeline: { pipeline, version: 1 },
  SetCandidate: { pipeline, definitionJson: JSON.stringify(chain(nodes.atLeast(1))) },
  GetCandidate: { pipeline },
  GetShadowReport: { pipeline },
  PromoteCandidate: { pipeline },
  DiscardCandidate: { pipeline: tried },
  DeleteSecret: { name: 'theirs' },
  DeleteVariable: { name: 'theirs' },
  GetConnection: { name: 'theirs' },
  UpdateConnection: { connection: { name: 'theirs', baseUrl: 'https://mine.example' } },
  DeleteConnection: { name: 'theirs' },
  RunGate: { trigger: 'theirs', inputJson: '{}', requirePipeline: true },
  RunGates: { trigger: 'theirs', inputs: [{ inputJson: '{}' }], requirePipeline: true },
  TestPipeline: { pipeline, inputJson: '{}' },
  BacktestPipeline: { pipeline, definitionJson: JSON.stringify(chain(nodes.atLeast(1))) },
  GetRunSeries: { pipeline },
  GetRun: { id: run },
  ListRuns: { pipeline },
  GetPipelineMetrics: { pipeline },
  WatchEvents: { pipeline },
  StartRun: { pipeline },
  WaitRun: { runId: live, timeout: '0s' },
  PauseRun: { id: live },
  ResumeRun: { id: live },
  CancelRun: { id: live },
  KillRun: { id: doomed },
  ResetRun: { id: doomed },
  ReplayRun: { id: deadLetter },
  StartBulkAction: { action: 'resume', runIds: [live] },
  GetBulkAction: { id: bulkActionId },
  ListDeadLetters: { filter: { pipeline } },
  CountDeadLetters: { filter: { pipeline } },
  ReplayDeadLetters: { runIds: [deadLetter] },
  DiscardDeadLetters: { runIds: [deadLetter] },
  GetSubject: { type: 'order', id: 'theirs' },
  GetWebhook: { key: 'theirs' },
  UpdateWebhook: { webhook: { key: 'theirs', eventType: 'Mine' } },
  RotateWebhookSecret: { key: 'theirs' },
  DeleteWebhook: { key: 'theirs' },
  CreateSchedule: { schedule: { key: 'mine', pipeline, cron: '0 0 29 2 *' } },
  GetSchedule: { key: 'theirs' },
  UpdateSchedule: { schedule: { key: 'theirs', enabled: false } },
  DeleteSchedule: { key: 'theirs' },
  GetMember: { email: 'theirs@example.com' },
  UpdateMember: { member: { email: 'theirs@example.com', name: 'Mine' } },
  DeleteMember: { email: 'theirs@example.com' },
  DeleteGroup: { name: 'theirs' },
  DeleteChannel: { name: 'theirs' },
  GetRequest: { id: asked },
  WaitRequest: { id: asked, timeout: '0s' },
  AnswerRequest: { id: asked, reply: { action: 'approve' } },
  CancelRequest: { id: dropped },
  ChangeWidget: { change: { id: page, stateJson: '{}' } },
  ListSubmits: { id: page },
  ReadWidget: { id: page },
  SubmitWidget: { id: page, dataJson: '{}' },
});

/** These can name nothing of another organization's. */
const NAMING_NOTHING = [
  ['ListRoles', 'GetDefinitionSchema', 'ListPipelines', 'ListSecrets', 'ListVariables'],
  [
    'ListConnections',
    'ListAuditEntries',
    'CreatePipeline',
    'CreateConnection',
    'SetSecret',
    'SetVariable',
  ],
  ['PublishEvent', 'ReconcileRuns', 'CreateWebhook', 'ListWebhooks', 'ListWebhookDeliveries'],
  ['ListSchedules', 'SetScheduleBrake', 'GetScheduleOverview'],
  [
    'CreateMember',
    'ListNames',
    'ListMembers',
    'CreateGroup',
    'ListGroups',
    'OpenRequest',
    'ListRequests',
  ],
  ['SetChannel', 'ListChannels', 'GetStatusSurface', 'SetStatusSurface'],
  ['StartTelegramSignIn', 'FinishTelegramSignIn'],
  ['ApplyConfiguration', 'ExportConfiguration', 'EraseSubject', 'RecordMeasure'],
  ['SendMessage', 'ListDeliveries', 'GetTelegramStatus', 'SetBinding'],
].flat();

/**
 * These take a code run or a worker, and are tried on another organization's in
 * `isolation.integration.test.ts`.
 */
const ABOUT_CODE = [
  [
    'CallHandler',
    'ResolveAwakeable',
    'ListCodeProblems',
    'AdoptRun',
    'VerifyInvocation',
    'ReportRuns',
    'SaveCheckpoint',
    'GetCheckpoint',
  ],
  ['RenewLease', 'ListJournals', 'GetKnownGoodJournal', 'ActivateBuild'],
  [...HelperService.methods, ...BlobService.methods].map(({ name }) => name),
].flat();

/** A widget's link is its own credential, and a session begins without one. */
const FOR_ANYONE = [
  'ReadWidgetByLink',
  'SubmitWidgetByLink',
  ...SessionService.methods.map(({ name }) => name),
];

test('every RPC declares its access, and the tables above cover them all', () => {
  expect(
    RPCS.filter(({ access }) => !access.permission && !access.operator && !access.service).map(
      ({ name, access }) => [name, access.anyone],
    ),
  ).toEqual(FOR_ANYONE.map((name) => [name, true]));
  expect(PERMISSIONS).toEqual(
    expect.arrayContaining(FOR_MEMBERS.map(({ access }) => access.permission)),
  );
  expect(new Set([...Object.keys(namingTheirs({})), ...NAMING_NOTHING, ...ABOUT_CODE])).toEqual(
    new Set(FOR_MEMBERS.map(({ name }) => name)),
  );
  expect(
    new Set(RPCS.filter(({ access }) => !access.service).map(({ service }) => service)),
  ).toEqual(new Set(PUBLIC_SERVICES.map(({ typeName }) => typeName)));
});

describe.each(RPCS.filter(({ access }) => !access.anyone))('$name', (rpc) => {
  test('refuses no key and a made-up key', async () => {
    for (const authorization of ['', 'Bearer psk_made_up']) {
      expect(await codeOf(stranger, rpc, {}, { authorization })).toBe('unauthenticated');
      // This content type is served by Connect's adapter, and the one above without it.
      const headers = { authorization, 'content-type': 'application/json; charset=utf-8' };
      expect(await codeOf(stranger, rpc, {}, headers)).toBe('unauthenticated');
    }
  });

  test('refuses a key with every permission but its own', async () => {
    const needed = rpc.access.permission;
    const others = rpc.access.ownRuns ? ['pipeline:read', 'run:read-own'] : ['pipeline:read'];
    const enough = needed === 'run:read' ? [needed, ...others] : [needed];
    const almost = await stranger.withKey({
      permissions: PERMISSIONS.filter((each) => !enough.includes(each)),
    });
    expect(await codeOf(almost, rpc)).toBe('permission_denied');
  });

  test("takes the operator's key only where it says so", async () => {
    expect((await codeOf(Tenant.operator(stack), rpc)) !== 'permission_denied').toBe(
      rpc.access.operator,
    );
  });

  test('refuses to act for another organization', async () => {
    expect(await codeOf(stranger, rpc, {}, { 'penstock-organization': theirs.organization })).toBe(
      'not_found',
    );
  });
});

test.each(Object.keys(namingTheirs({})))(
  "%s does not find another organization's id",
  async (name) => {
    const rpc = RPCS.find((each) => each.name === name);
    expect(await codeOf(stranger, rpc, namingTheirs(theirs)[name])).toBe('not_found');
  },
);

test("no list shows another organization's things", async () => {
  for (const rpc of FOR_MEMBERS.filter(({ name }) =>
    /^(?:List|Export|Reconcile|GetScheduleOverview)/.test(name),
  )) {
    expect((await call(stranger, rpc)).text).not.toMatch(
      new RegExp(['theirs', ...Object.values(theirs)].join('|')),
    );
  }
});

test('the REST routes refuse in the same three ways', async () => {
  const powerless = await stranger.withKey({ role: 'worker' });
  for (const [route, body] of [
    [`GET /api/pipelines/${theirs.pipeline}`],
    [`PATCH /api/pipelines/${theirs.pipeline}`, { name: 'Mine' }],
    [`DELETE /api/pipelines/${theirs.pipeline}`],
    [`POST /api/pipelines/${theirs.pipeline}/test`, { input: {} }],
    [`POST /api/pipelines/${theirs.pipeline}/backtest`, { definition: chain(nodes.atLeast(1)) }],
    [`GET /api/pipelines/${theirs.pipeline}/executions`],
    [`GET /api/runs/${theirs.run}`],
    ['GET /api/subjects/order/theirs'],
    ['POST /api/triggers/theirs', { input: {}, requirePipeline: true }],
  ]) {
    const answers = [
      await stranger.rest(route, body, { authorization: '' }),
      await powerless.rest(route, body),
      await stranger.rest(route, body),
    ];
    expect(answers.map(({ status }) => status)).toEqual([401, 403, 404]);
  }
});

test('the same requests work for their owner, so it was the organization that was refused', async () => {
  const isDestructive = ([name]) => /^(?:Delete|Revoke)/.test(name);
  const requests = Object.entries(namingTheirs(theirs));
  const owner = await victim.withKey({ role: 'owner' });
  for (const [name, request] of [
    ...requests.filter((each) => !isDestructive(each)),
    ...requests.filter(isDestructive).toReversed(),
  ]) {
    const rpc = RPCS.find((each) => each.name === name);
    expect([name, await codeOf(owner, rpc, request)]).toEqual([name, 'ok']);
  }
});
