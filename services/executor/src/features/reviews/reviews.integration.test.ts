import {
  ApiKeyService,
  AuditService,
  OrganizationService,
  PipelineService,
  RequestService,
  VariableService,
} from '@penstock/api';
import { chain, eventually, nodes, Tenant, useStack, writeFiles } from '@penstock/test-harness';

const stack = useStack();

const atLeast = (minimum) => chain(nodes.atLeast(minimum));
const byVariable = chain({
  id: 'minimum',
  type: 'validate',
  config: { conditions: { formula: 'total >= number($vars.MIN)' } },
});
const requireReview = (tenant, isOn) =>
  tenant.client(OrganizationService).updateOrganization({
    organization: { requireReview: isOn },
    updateMask: { paths: ['require_review'] },
  });

/** The gate allows an order of 60 by way of a shared graph and a variable. Its first version did not. */
async function reviewed() {
  const author = await Tenant.create(stack);
  const second = await author.withKey({ role: 'editor' });
  await author.client(VariableService).setVariable({ name: 'MIN', value: '50' });
  await author.save(byVariable, { key: 'shared' });
  await author.save(atLeast(70), { key: 'gate' });
  await author.rest('PATCH /api/pipelines/gate', { definition: chain(nodes.child('shared')) });
  await requireReview(author, true);
  const pending = (count = 1) =>
    eventually(async () => {
      const { requests } = await second.client(RequestService).listRequests({ status: 'PENDING' });
      expect(requests).toHaveLength(count);
      return requests[0];
    });
  return {
    author,
    second,
    pending,
    verdict: async () => (await author.gate('gate', { total: 60 })).body.status,
    answer: async (who, action) =>
      who.client(RequestService).answerRequest({ id: (await pending()).id, reply: { action } }),
  };
}

const accepted = async (calling) => expect((await calling).status).toBe(202);

const ROUTES = {
  'a definition': (author) =>
    accepted(author.rest('PATCH /api/pipelines/gate', { definition: atLeast(70) })),
  'a shared graph': (author) =>
    accepted(author.rest('PATCH /api/pipelines/shared', { definition: atLeast(70) })),
  disabling: (author) => accepted(author.rest('PATCH /api/pipelines/gate', { enabled: false })),
  'another trigger': (author) =>
    accepted(author.rest('PATCH /api/pipelines/gate', { trigger: 'other' })),
  deleting: (author) => accepted(author.rest('DELETE /api/pipelines/gate')),
  'a rival on the trigger': (author) =>
    accepted(
      author.rest('POST /api/pipelines', { key: 'a', trigger: 'gate', definition: atLeast(70) }),
    ),
  'a canary': (author) =>
    accepted(
      author.rest('PUT /api/pipelines/gate/candidate', { definition: atLeast(70), percent: 100 }),
    ),
  'a rollback': (author) =>
    author.client(PipelineService).rollbackPipeline({ pipeline: 'gate', version: 1 }),
  'a variable': (author) =>
    author.client(VariableService).setVariable({ name: 'MIN', value: '70' }),
  'deleting a variable': (author) => author.client(VariableService).deleteVariable({ name: 'MIN' }),
  async apply(author) {
    writeFiles(stack.folder, {
      'gate.json': JSON.stringify({ key: 'gate', trigger: 'gate', definition: atLeast(70) }),
    });
    expect((await author.command('apply gate.json')).stdout).toContain('wait for a review');
  },
};

test.concurrent.each(Object.keys(ROUTES))('%s waits for a second person', async (name) => {
  const { author, second, verdict, answer } = await reviewed();
  await ROUTES[name](author);
  await expect(answer(author, 'approve')).rejects.toThrow('You cannot approve your own request');
  expect(await verdict()).toBe('SUCCEEDED');
  await answer(second, 'approve');
  await eventually(async () => expect(await verdict()).not.toBe('SUCCEEDED'));
});

test.concurrent(
  'a key counts as whoever made it, and a reviewer needs pipeline:write',
  async () => {
    const { author, verdict, answer } = await reviewed();
    const keyOf = async (maker) =>
      new Tenant(
        stack,
        author.organization,
        (await maker.client(ApiKeyService).createApiKey({ role: 'owner' })).apiKey,
      );
    const [child, sibling] = [await keyOf(author), await keyOf(author)];
    await ROUTES['a definition'](child);
    for (const same of [author, sibling, await keyOf(child)]) {
      await expect(answer(same, 'approve')).rejects.toThrow('You cannot approve your own request');
      expect((await same.rest('POST /api/pipelines/gate/candidate/promote')).status).toBe(403);
    }
    await expect(answer(await author.withKey({ role: 'approver' }), 'approve')).rejects.toThrow(
      'pipeline:write',
    );
    expect(await verdict()).toBe('SUCCEEDED');
  },
);

test.concurrent(
  'an approval covers only what was shown, and a denial discards the candidate',
  async () => {
    const { author, second, verdict, answer, pending } = await reviewed();
    const candidate = async () => (await author.rest('GET /api/pipelines/gate/candidate')).body;
    await accepted(author.rest('PUT /api/pipelines/gate/candidate', { definition: atLeast(55) }));
    await answer(second, 'approve');
    await eventually(async () => expect((await candidate()).approvedBy).toBeTruthy());

    await ROUTES['a canary'](author);
    const { id } = await pending();
    expect((await author.rest('POST /api/pipelines/gate/candidate/promote')).status).toBe(403);
    await accepted(author.rest('PATCH /api/pipelines/gate', { definition: atLeast(80) }));
    await eventually(async () => expect((await pending()).id).not.toBe(id));
    expect((await second.rest('POST /api/pipelines/gate/candidate/promote')).text).toContain(
      'has replaced an earlier one',
    );
    expect((await second.rest('POST /api/pipelines/gate/candidate/promote?number=2')).status).toBe(
      409,
    );
    await answer(second, 'deny');
    await eventually(async () => expect((await candidate()).code).toBe('NOT_FOUND'));
    expect(await verdict()).toBe('SUCCEEDED');
  },
);

test.concurrent('a promotion by a second person is the review', async () => {
  const { author, second, verdict, pending } = await reviewed();
  await ROUTES['a definition'](author);
  await pending();
  expect((await second.rest('POST /api/pipelines/gate/candidate/promote')).body.version).toBe(3);
  expect(await verdict()).toBe('FAILED');
  await pending(0);
});

test.concurrent(
  'an approved change that would now break a test is not made, and its request says so',
  async () => {
    const { author, second, verdict, answer } = await reviewed();
    await ROUTES['a variable'](author);
    const tests = [{ name: 'allows 60', input: { total: 60 }, expect: { outcome: 'succeeded' } }];
    expect((await author.rest('PATCH /api/pipelines/gate', { tests })).status).toBe(200);
    const { request } = await answer(second, 'approve');
    await eventually(async () => {
      const { spec } = (await second.client(RequestService).getRequest({ id: request.id })).request;
      expect(spec.message).toMatch(/^It was approved, but has not been made.*allows 60/);
    });
    expect(await verdict()).toBe('SUCCEEDED');
  },
);

test.concurrent('a long change is shown on a page', async () => {
  const { author, second, verdict, answer, pending } = await reviewed();
  const definition = chain(nodes.atLeast(70), nodes.set('text', 'x'.repeat(300_000)));
  await accepted(author.rest('PATCH /api/pipelines/gate', { definition }));
  expect((await pending()).spec).toMatchObject({
    message: expect.stringContaining('Open the review'),
    widget: { label: 'Review' },
  });
  await answer(second, 'approve');
  await eventually(async () => expect(await verdict()).toBe('FAILED'));
});

test.concurrent('only an admin turns review off, and that is audited', async () => {
  const { author, second } = await reviewed();
  await expect(requireReview(second, false)).rejects.toThrow('org:admin');
  await requireReview(author, false);
  await eventually(async () => {
    const { entries } = await author.client(AuditService).listAuditEntries({});
    expect(entries[0].detailJson).toContain('"requireReview":false');
  });
  expect((await author.rest('DELETE /api/pipelines/gate')).status).toBe(204);
});

test.concurrent('tests wait with the variable that they depend on', async () => {
  const { author, second, answer } = await reviewed();
  const tests = [{ name: 'refuses 60', input: { total: 60 }, expect: { outcome: 'rejected' } }];
  writeFiles(stack.folder, {
    'both/variables.json': JSON.stringify({ kind: 'variables', values: { MIN: '70' } }),
    'both/shared.json': JSON.stringify({
      key: 'shared',
      trigger: 'shared',
      definition: byVariable,
      tests,
    }),
  });
  const stored = async () => (await author.rest('GET /api/pipelines/shared')).body.tests;
  expect((await author.command('apply both')).code).toBe(0);
  expect(await stored()).toBeUndefined();
  await answer(second, 'approve');
  await eventually(async () => expect(await stored()).toEqual(tests));
});
