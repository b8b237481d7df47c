import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { ChannelService, ConnectionService, SecretService, WebhookService } from '@penstock/api';
import {
  chain,
  eventually,
  FakeGitHub,
  nodes,
  ROOT,
  scenario,
  Tenant,
  usePartner,
} from '@penstock/test-harness';

const SETTLED = 'github:checks.settled';

const github = new FakeGitHub();
beforeAll(() => github.start());
afterAll(() => github.close());
const { stack, partner } = usePartner();

let tenant;
let url;
beforeAll(async () => {
  tenant = await Tenant.create(stack);
  const folder = stack.features(
    scenario(
      'past',
      'run: (ctx, key) => sdk.waitForResource(ctx, key, { timeoutMs: 0, sinceMs: 0 })',
    ),
  );
  cpSync(join(ROOT, 'examples/wait-for-ci/features'), folder, { recursive: true });
  await stack.addWorker(tenant, folder).serving();
  ({ url } = (
    await tenant.rest('POST /api/webhooks', {
      key: 'github',
      scheme: 'github',
      secret: github.secret,
    })
  ).body);
});

async function send(...deliveries) {
  for (const delivery of deliveries) expect(await github.send(url, delivery)).toBe(202);
}

/** Starts the example, and gives its run once that waits. */
async function waitFor({ repository, number }) {
  const id = await tenant.start('wait-for-ci', { repository: repository.toLowerCase(), number });
  await tenant.until(id, ({ steps }) => steps.at(-1)?.status === 'RUNNING');
  return id;
}

async function eventsOf({ repository, number }) {
  return (
    (await tenant.ended(await tenant.start('past', `github:pr:${repository}#${number}`))).output
      .events ?? []
  );
}

const settlementsOf = async (pull) =>
  (await eventsOf(pull)).flatMap(({ name, payload }) =>
    name === SETTLED ? [[payload.headSha, payload.conclusion]] : [],
  );

test('a run wakes when the checks settle, and ignores those of a head that a push has replaced', async () => {
  const pull = github.open();
  const first = pull.head.sha;
  await send(github.changed(pull, 'opened'), github.check(pull, 'test', null));
  const runId = await waitFor(pull);
  await send(github.push(pull), github.check(pull, 'test', 'failure', { sha: first }));
  await send(
    github.check(pull, 'test', null),
    github.check(pull, 'lint', null),
    github.check(pull, 'lint', 'skipped'),
  );
  expect(await settlementsOf(pull)).toEqual([]);
  await send(github.check(pull, 'test', 'success'));

  expect((await tenant.ended(runId)).output).toEqual({
    conclusion: 'success',
    head: pull.head.sha,
  });
  const events = await eventsOf(pull);
  expect(events.map(({ name }) => name.slice('github:'.length)).join(' ')).toBe(
    'pull_request.opened check_run.created pull_request.synchronize check_run.created check_run.created ' +
      'check_run.completed check_run.completed checks.settled',
  );
  expect(events[0]).toMatchObject({
    author: 'author',
    resources: [`github:pr:${pull.repository}#7`],
  });
  expect(events.at(-1).payload.checks).toMatchObject([
    { name: 'lint', conclusion: 'skipped' },
    { name: 'test', conclusion: 'success' },
  ]);
});

test('checks settle once for each head and set of outcomes, and that is a trigger', async () => {
  const { key } = await tenant.save(chain(nodes.set('seen', true)), { trigger: SETTLED });
  const pull = github.open();
  const { sha } = pull.head;
  const failed = github.check(pull, 'test', 'failure');
  await send(failed, failed, { ...failed, id: 'again' });
  for (const conclusion of ['failure', 'success', 'failure']) {
    await send(github.check(pull, 'test', null), github.check(pull, 'test', conclusion));
  }
  expect(await settlementsOf(pull)).toEqual([
    [sha, 'failure'],
    [sha, 'success'],
  ]);
  await eventually(async () => expect(await tenant.executions(key)).toHaveLength(2));
});

test('deliveries that come in the wrong order give the same result', async () => {
  const pull = github.open();
  const opened = github.changed(pull, 'opened');
  const [stale, pushed, pushedAgain] = [
    github.check(pull, 'test', 'failure'),
    github.push(pull),
    github.push(pull),
  ];
  const [begun, ended] = [github.check(pull, 'test', null), github.check(pull, 'test', 'success')];
  await send(ended, begun, pushedAgain, opened, pushed, stale);
  const runId = await tenant.start('wait-for-ci', { repository: pull.repository, number: 7 });
  expect((await tenant.ended(runId)).output).toEqual({
    conclusion: 'success',
    head: pull.head.sha,
  });
  expect(await settlementsOf(pull)).toEqual([[pull.head.sha, 'success']]);
});

test("a fork's checks and statuses are found by their commit, also in a form", async () => {
  const pull = github.open();
  const status = (id, state) =>
    github.delivery(pull, 'status', { id, sha: pull.head.sha, context: 'ci/build', state });
  await send(
    status(1, 'pending'),
    github.changed(pull, 'opened'),
    github.check(pull, 'test', 'success', { isFork: true }),
  );
  expect(await settlementsOf(pull)).toEqual([]);
  await github.send(url, status(2, 'error'), { asForm: true });
  expect((await eventsOf(pull)).at(-2).payload).toMatchObject({ state: 'error' });
  expect(await settlementsOf(pull)).toEqual([[pull.head.sha, 'failure']]);
});

test('where suites are delivered, one that may start more checks is waited for', async () => {
  const pull = github.open();
  const suite = () =>
    github.delivery(pull, 'check_suite', {
      action: 'completed',
      check_suite: {
        id: 1,
        head_sha: pull.head.sha,
        status: 'completed',
        conclusion: 'success',
        pull_requests: [],
      },
    });
  await send(
    github.changed(pull, 'opened'),
    suite(),
    github.push(pull),
    github.check(pull, 'build', 'success'),
  );
  expect(await settlementsOf(pull)).toHaveLength(1);
  await send(github.check(pull, 'deploy', 'failure'), suite());
  expect((await settlementsOf(pull)).slice(1)).toEqual([[pull.head.sha, 'failure']]);

  await send(github.check(pull, 'deploy', null), github.check(pull, 'deploy', 'success'));
  expect(await settlementsOf(pull)).toHaveLength(2);
  await send(suite());
  expect((await settlementsOf(pull)).slice(2)).toEqual([[pull.head.sha, 'success']]);
});

test("a check is not filed under a pull request of another repository's", async () => {
  const pull = github.open();
  const { payload, ...delivery } = github.check(pull, 'test', 'success');
  payload.repository.id = 1;
  payload.check_run.pull_requests[0].base = { repo: { id: 2 } };
  await send({ ...delivery, payload });
  expect(await eventsOf(pull)).toEqual([]);
});

test('a comment names its pull request, and one on an issue does not', async () => {
  const pull = github.open();
  const comment = (issue) => github.delivery(pull, 'issue_comment', { action: 'created', issue });
  await send(
    comment({ number: 7 }),
    comment({ number: 7, pull_request: {} }),
    github.delivery(pull, 'ping', {}),
  );
  expect((await eventsOf(pull)).map(({ name }) => name)).toEqual(['github:issue_comment.created']);
  expect(github.asked).toEqual([]);
});

describe('with a token', () => {
  const pollThrough = (connection) =>
    tenant.client(WebhookService).updateWebhook({ webhook: { key: 'github', connection } });

  beforeAll(async () => {
    await tenant
      .client(SecretService)
      .setSecret({ name: 'GITHUB', value: github.token, hosts: [github.host] });
    const auth = { secret: 'GITHUB', scheme: { case: 'bearer', value: {} } };
    await tenant
      .client(ConnectionService)
      .createConnection({ connection: { name: 'github', baseUrl: github.url, auth } });
    await pollThrough('github');
  });

  test('a connection that is not there is refused', async () => {
    await expect(pollThrough('none')).rejects.toThrow('There is no connection');
  });

  const polled = ({ head }) =>
    eventually(() => expect(github.asked.join()).toContain(`${head.sha}/status`));

  test('a run wakes by polling when no webhook comes, and a late one tells nothing twice', async () => {
    const pull = github.open();
    github.check(pull, 'test', null);
    const runId = await waitFor(pull);
    await polled(pull);
    github.push(pull);
    for (let index = 0; index < 120; index++) {
      github.check(pull, `shard ${index}`, index < 119 ? 'success' : null);
    }
    await polled(pull);
    const lost = github.check(pull, 'shard 119', 'failure');

    expect((await tenant.ended(runId)).output).toEqual({
      conclusion: 'failure',
      head: pull.head.sha,
    });
    await send(lost);
    expect((await eventsOf(pull)).map(({ name }) => name)).toEqual([
      'github:pull_request.synchronize',
      SETTLED,
      'github:check_run.completed',
    ]);
  });

  test('polling finds that it has closed, and logs one that the token cannot see', async () => {
    await waitFor({ repository: 'acme/hidden', number: 1 });
    const pull = Object.assign(github.open(), { state: 'closed' });
    const runId = await tenant.start('wait-for-ci', { repository: pull.repository, number: 7 });
    expect((await tenant.ended(runId)).output).toEqual({ conclusion: 'closed' });
    await eventually(() => expect(stack.output).toMatch(/acme\/hidden.*GitHub answered 404/));
  });

  async function expectSuccessOf(pull, runId) {
    github.check(pull, 'test', 'success');
    expect((await tenant.ended(runId)).output).toMatchObject({ conclusion: 'success' });
  }

  test('polling follows a renamed repository, and asks only for what has changed', async () => {
    const pull = github.open();
    const named = { ...pull };
    github.rename(pull);
    const runId = await waitFor(named);
    await eventually(() =>
      expect(github.unchanged.join()).toContain(`${pull.head.sha}/check-runs`),
    );
    await expectSuccessOf(pull, runId);
  });

  test.each(['primary', 'secondary'])('polling waits out a %s rate limit', async (kind) => {
    const pull = github.open();
    github.exhaust(kind, 3);
    await expectSuccessOf(pull, await waitFor(pull));
    expect(github.violations).toEqual([]);
  });

  test('a token that cannot read checks raises an alert, and an app can read them', async () => {
    const { url: inbox, received } = partner.route();
    const channels = tenant.client(ChannelService);
    await channels.setChannel({ channel: { name: 'ops', kind: 'webhook', url: inbox } });
    await channels.setStatusSurface({ status: { surface: { kind: 'webhook', endpoint: 'ops' } } });
    const setSecret = (value) =>
      tenant.client(SecretService).setSecret({ name: 'GITHUB', value, hosts: [github.host] });
    await setSecret(github.fineGrainedToken);
    const pull = github.open();
    const runId = await waitFor(pull);
    await eventually(() =>
      expect(received.map(({ body }) => body).join()).toMatch(
        /Polling GitHub keeps failing.*use a GitHub App/,
      ),
    );

    const { id: appId, installationId, privateKey } = github.app;
    await setSecret(privateKey.export({ type: 'pkcs1', format: 'pem' }));
    const auth = {
      secret: 'GITHUB',
      scheme: { case: 'githubApp', value: { appId, installationId } },
    };
    await tenant
      .client(ConnectionService)
      .updateConnection({ connection: { name: 'github', auth } });
    await expectSuccessOf(pull, runId);
    expect(github.asked.filter((path) => path.startsWith('/app/'))).toHaveLength(1);
  });
});
