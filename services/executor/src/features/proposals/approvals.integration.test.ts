import {
  ApiKeyService,
  DurableRunService,
  HelperService,
  RequestService,
  WidgetService,
} from '@penstock/api';
import {
  chain,
  nodes,
  Office,
  scenario,
  scratchFolder,
  Tenant,
  usePeople,
  writeFiles,
} from '@penstock/test-harness';

const world = usePeople();
let office;
let tenant;
let worker;

/** Lowers a minimum from 50 to 40, and notes what it and a pipeline that it calls have read. */
const PROPOSER = `run: async (ctx, { entity, files: [{ path, content }] }) => {
  const ledger = ctx.serviceClient({ name: 'review-ledger' });
  const before = await ledger.run(['kvGet', entity.id, 'kept']);
  await ledger.run(['kvSet', entity.id, 'added', 'dry']);
  await ledger.run(['kvDelete', entity.id, 'kept']);
  const after = [await ledger.run(['kvGet', entity.id, 'added']), await sdk.kvGet(ctx, entity.id, 'kept')];
  await sdk.kvSet(ctx, entity.id, 'notes', { before, after });
  return { summary: 'Lower it', hypothesis: '', files: [{ path, content: content.replace('50', '40') }] };
}`;

beforeAll(async () => {
  office = await Office.create(world);
  ({ tenant } = office);
  worker = await tenant.withKey({ role: 'worker' });
  const folder = scratchFolder();
  writeFiles(folder, {
    ...scenario('review-proposer', PROPOSER),
    ...scenario('review-ledger', 'run: (ctx, [name, ...args]) => sdk[name](ctx, ...args)'),
  });
  await world.stack.addWorker(worker, folder).serving();
});

const graphWith = (minimum) => ({
  ...chain(nodes.atLeast(minimum)),
  loop: { proposer: { pipeline: 'review-proposer' } },
});
const definitionOf = async (key) =>
  (await tenant.rest(`GET /api/pipelines/${key}`)).body.definition;
const answer = (who, id, action = 'approve') =>
  who.client(RequestService).answerRequest({ id, reply: { action } });

async function propose(starter, key) {
  key ??= (await tenant.save(graphWith(50))).key;
  const runId = await starter.start('cycle', { entity: key });
  return { key, runId, id: await office.pending(runId) };
}

async function keyMadeBy(maker) {
  const { apiKey } = await maker.client(ApiKeyService).createApiKey({
    role: 'owner',
    expiresAt: { seconds: BigInt(Math.floor(Date.now() / 1000) + 240) },
  });
  return new Tenant(tenant.stack, tenant.organization, apiKey);
}

async function expectBarred(who, id) {
  await expect(answer(who, id)).rejects.toThrow('You cannot approve your own request');
  await expect(
    who.client(WidgetService).submitWidget({ id, dataJson: '{"verdict":"approve"}' }),
  ).rejects.toThrow('You cannot approve your own request');
}

test.concurrent('the key that started a proposal cannot approve it, and another can', async () => {
  const [starter, other] = await Promise.all([1, 2].map(() => tenant.withKey({ role: 'editor' })));
  const { key, runId, id } = await propose(starter);
  await expectBarred(starter, id);
  const { request } = await starter.client(RequestService).getRequest({ id });
  expect(request.refusedActions).toContain('approve');

  await answer(other, id);
  expect((await tenant.ended(runId)).output).toMatchObject({ outcome: 'adopted', version: 2 });
  expect(await definitionOf(key)).toEqual(graphWith(40));
});

test.concurrent('a person cannot approve their proposal with a key that they made', async () => {
  const { signedIn } = await office.hire('Owner', { role: 'owner' });
  const theirKey = await keyMadeBy(signedIn);
  const [own, byKey] = await Promise.all([propose(signedIn), propose(theirKey)]);
  for (const who of [signedIn, theirKey]) {
    for (const { id } of [own, byKey]) await expectBarred(who, id);
  }
  await answer(signedIn, own.id, 'deny');
  expect((await tenant.ended(own.runId)).output.outcome).toBe('denied');
});

test.concurrent('whoever runs a round again has started its proposal', async () => {
  const { runId } = await propose(tenant);
  const editor = await tenant.withKey({ role: 'editor' });
  const { run } = await editor.client(DurableRunService).resetRun({ id: runId });
  await expectBarred(editor, await office.pending(run.id));
});

test.concurrent('a worker can save only the change that the approver was shown', async () => {
  const { key, runId, id } = await propose(tenant);
  const { view } = await tenant.client(WidgetService).readWidget({ id });
  const input = JSON.parse(Buffer.from(view.parts.find(({ kind }) => kind === 'input').content));
  const { title, message } = view.request.spec;
  const editor = await tenant.withKey({ role: 'editor' });
  const helpers = worker.client(HelperService);
  const origin = { runId };

  /** The real review stays open, so the round's own worker does not save anything meanwhile. */
  async function approved(changes) {
    const widget = { file: 'ui://penstock/review', input };
    const options = { title, message, widget, permission: 'pipeline:write', ...changes };
    const asked = { origin, kind: 'approval', optionsJson: JSON.stringify(options) };
    const { id: requestId } = await helpers.askPeople({ ...asked, detached: true });
    await answer(editor, requestId);
    return (minimum) => {
      const definitionJson = JSON.stringify(graphWith(minimum));
      return helpers.adoptProposedGraph({ origin, requestId, definitionJson });
    };
  }
  const NOT_SHOWN = 'not the change that the approver was shown';
  const adopt = await approved({});
  await expect(adopt(1)).rejects.toThrow(NOT_SHOWN);
  for (const misleading of [
    { message: message.replace('40', '49') },
    { widget: { file: 'ui://penstock/review', html: '<p>It is harmless.', input } },
    { widget: undefined },
  ]) {
    await expect((await approved(misleading))(40)).rejects.toThrow(NOT_SHOWN);
  }
  expect(await definitionOf(key)).toEqual(graphWith(50));
  expect((await adopt(40)).version).toBe(2);
});

test.concurrent("what a proposer calls cannot change the organization's values", async () => {
  const ledger = async (...call) =>
    (await tenant.ended(await tenant.start('review-ledger', call))).output;
  const { key } = await tenant.save(graphWith(50));
  await ledger('kvSet', key, 'kept', 'real');
  await propose(tenant, key);
  expect(
    await Promise.all(['kept', 'added', 'notes'].map((name) => ledger('kvGet', key, name))),
  ).toEqual(['real', null, { before: 'real', after: ['dry', null] }]);
});
