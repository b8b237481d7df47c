import { Code } from '@connectrpc/connect';
import { GroupService, MemberService, WidgetService } from '@penstock/api';
import { eventually, Office, usePeople } from '@penstock/test-harness';

const world = usePeople();
const [APPROVE, DENY] = [{ action: 'approve' }, { action: 'deny' }];
const denied = { code: Code.PermissionDenied };

let office;
let one;
let two;
let three;
let outsider;

beforeEach(async () => {
  office = await (await Office.create(world)).connect();
  [one, two, three] = [
    await office.hire('One', { groups: ['finance'], capabilities: ['files:read'] }),
    await office.hire('Two', { groups: ['finance'] }),
    await office.hire('Three', { groups: ['finance'] }),
  ];
  outsider = await office.hire('Outsider');
});

const twoOfFinance = (more = {}) => office.open({ assignees: ['finance'], quorum: 2, ...more });

test('another team opens, lists, answers and awaits a request with no pipeline', async () => {
  const { requests } = await Office.create(world);
  const opening = { spec: { title: 'Ship it?' }, idempotencyKey: 'once' };
  const [{ request }, again] = await Promise.all([1, 2].map(() => requests.openRequest(opening)));
  expect(again.request.id).toBe(request.id);
  expect(request.expiresAt.seconds - request.createdAt.seconds).toBe(168n * 3600n);
  expect((await requests.listRequests({ status: 'PENDING' })).requests).toHaveLength(1);
  expect((await requests.waitRequest({ id: request.id, timeout: {} })).request.status).toBe(
    'PENDING',
  );

  const waiting = requests.waitRequest({ id: request.id });
  await requests.answerRequest({ id: request.id, reply: { ...APPROVE, note: 'Go' } });
  expect((await waiting).request).toMatchObject({
    status: 'ANSWERED',
    answer: { actionId: 'approve', note: 'Go' },
    votes: [{ by: expect.stringMatching(/^key:/), channel: 'api', at: expect.anything() }],
  });
});

test('of answers that race, one wins and the rest are told who did', async () => {
  const id = await office.open({ assignees: ['group:finance'] });
  const results = await Promise.allSettled([
    one.answer(id, APPROVE),
    two.answer(id, DENY),
    three.answer(id, APPROVE),
  ]);
  const { votes } = await office.read(id);
  expect(votes).toHaveLength(1);
  expect(results.flatMap(({ reason }) => reason?.rawMessage ?? [])).toEqual(
    Array(2).fill(expect.stringContaining(`by ${votes[0].name}`)),
  );
});

test('a second vote, the requester, an outsider, a key and a typed reply do not count', async () => {
  const id = await twoOfFinance({ requester: `user:${three.email.toUpperCase()}` });
  await one.answer(id, APPROVE);
  await expect(one.answer(id, APPROVE)).rejects.toThrow('count once');
  await expect(three.answer(id, APPROVE)).rejects.toThrow('your own request');
  await expect(outsider.answer(id, APPROVE)).rejects.toMatchObject(denied);
  await expect(office.answer(id, APPROVE)).rejects.toMatchObject(denied);
  // As when a chat sends the same reply again.
  await two.answer(id, { text: 'approve' });
  expect(await two.answer(id, { text: 'approve' })).toMatchObject({
    status: 'PENDING',
    votes: [{ name: 'One' }],
    comments: [{ name: 'Two', note: 'approve' }],
  });
  expect((await two.answer(id, APPROVE)).answer.actionId).toBe('approve');
});

test('a single denial decides, unless denyQuorum asks for more', async () => {
  expect((await one.answer(await twoOfFinance(), DENY)).status).toBe('ANSWERED');
  const id = await twoOfFinance({ denyQuorum: 2 });
  await one.answer(id, DENY);
  expect((await two.answer(id, APPROVE)).status).toBe('PENDING');
  expect((await three.answer(id, DENY)).answer.actionId).toBe('deny');
});

test('a group counts as it is when someone answers', async () => {
  const leaver = await office.hire('Leaver', { groups: ['legal'] });
  const id = await office.open({ assignees: ['legal'] });
  await office.tenant.client(GroupService).deleteGroup({ name: 'legal' });
  await expect(leaver.answer(id, APPROVE)).rejects.toMatchObject(denied);
  expect(
    (await outsider.answer(await office.open({ assignees: ['role:approver'] }), APPROVE)).status,
  ).toBe('ANSWERED');
});

test.each([
  [{ title: ' ' }, 'title'],
  [{ assignees: ['finanse'] }, 'Did you mean'],
  [{ assignees: ['finance'], quorum: 4 }, 'needs 4 to agree, and 3'],
  [{ actions: [{ id: 'a' }, { id: 'a' }] }, 'the same id'],
  [{ surfaces: [{ kind: 'pigeon' }] }, 'A surface has the kind'],
  [{ kind: 'question', quorum: 2 }, 'quorum'],
  [{ kind: 'input', schemaJson: '{"type":"thing"}' }, 'not a JSON Schema'],
  [{ kind: 'input', schemaJson: '{"type":"string"}' }, 'must describe an object'],
  [{ expiresInMs: Number.NaN }, 'expiresInMs'],
])('%j is refused', async (spec, cause) => {
  await expect(office.open(spec)).rejects.toThrow(cause);
});

test('a grant gives no more than was asked for, or than the person holds', async () => {
  const capabilities = ['files:read', 'files:write', 'request:read', 'run:kill'];
  const given = async (reply) =>
    (await one.answer(await office.open({ kind: 'grant', capabilities }), reply)).answer
      .approvedCapabilities;
  const dataJson = '{"approvedCapabilities": ["request:read", "request:answer"]}';
  expect(await given(APPROVE)).toEqual(['files:read', 'request:read']);
  expect(await given({ ...APPROVE, dataJson })).toEqual(['request:read']);
  expect([await given(DENY), await given({ text: 'All of it' })]).toEqual([[], []]);
});

test('what a page submits is a press of a button only where its request says so', async () => {
  const submitted = async (verdict, pageSubmitsAction) => {
    const id = await office.open({ widget: { file: 'ui://penstock/review' }, pageSubmitsAction });
    const dataJson = JSON.stringify({ verdict, note: 'Why' });
    await office.tenant.client(WidgetService).submitWidget({ id, dataJson });
    return (await office.read(id)).answer;
  };
  expect(await submitted('approve', false)).toMatchObject({ actionId: 'widget', note: '' });
  expect(await submitted('deny', true)).toMatchObject({ actionId: 'deny', note: 'Why' });
  await expect(submitted('aprove', true)).rejects.toThrow('Did you mean "approve"?');
  await expect(submitted('widget', true)).rejects.toThrow('takes the data of its page');
});

const schemaJson = JSON.stringify({
  type: 'object',
  properties: { code: { type: 'string' }, count: { type: 'integer' }, rush: { type: 'boolean' } },
  required: ['code', 'count'],
});

test('input that does not fit is refused field by field, and the request stays open', async () => {
  const id = await office.open({ kind: 'input', schemaJson });
  await expect(office.answer(id, { dataJson: '{"count": "1,5"}' })).rejects.toThrow(
    'data.code: This is missing. data.count: This must be a whole number.',
  );
  await expect(office.answer(id, { text: 'cod: 1' })).rejects.toThrow('Did you mean "code"?');
  const { answer } = await office.answer(id, {
    text: 'Code: 007\r\n\r\ncount: 9007199254740993\nrush: Yes',
  });
  expect(answer.dataJson).toBe('{"code":"007","count":9007199254740993,"rush":true}');
});

test('a format is checked unless it has a pattern beside it, and a choice can be typed in any case', async () => {
  const properties = {
    due: { type: 'string', format: 'date' },
    at: { type: 'string', format: 'time', pattern: '^\\d\\d:\\d\\d$' },
    size: { enum: ['small', 'large'] },
    unit: { enum: ['mB', 'MB'] },
  };
  const id = await office.open({ kind: 'input', schemaJson: JSON.stringify({ properties }) });
  await expect(office.answer(id, { text: 'due: 2027-02-30\nunit: mb' })).rejects.toThrow(
    /data.due: This must be a date such as 2027-03-01. data.unit: This must be "mB" or "MB"/,
  );
  const { answer } = await office.answer(id, {
    text: 'due: 2027-02-28\nat: 09:30\nsize: Small\nunit: MB',
  });
  expect(answer.dataJson).toBe('{"due":"2027-02-28","at":"09:30","size":"small","unit":"MB"}');
});

test('a pattern with a lookahead is checked too, and one that would take for ever matches nothing', async () => {
  const properties = { code: { pattern: '^(?!0)\\d{4}$' }, slow: { pattern: '^(?!b)(a+)+$' } };
  const id = await office.open({ kind: 'input', schemaJson: JSON.stringify({ properties }) });
  await expect(office.answer(id, { dataJson: '{"code": "0123"}' })).rejects.toThrow(
    'does not have the right form',
  );
  await expect(office.answer(id, { dataJson: `{"slow": "${'a'.repeat(100)}!"}` })).rejects.toThrow(
    'does not have the right form',
  );
  expect((await office.answer(id, { dataJson: '{"code": "1234"}' })).status).toBe('ANSWERED');
});

test('an escalation lets more people answer, and an expired request nobody', async () => {
  const escalate = (afterMs) => ({
    assignees: [one.email],
    escalate: { afterMs, to: [two.email] },
  });
  await expect(two.answer(await office.open(escalate(600_000)), APPROVE)).rejects.toMatchObject(
    denied,
  );
  const id = await office.open(escalate(0));
  expect((await eventually(() => two.answer(id, APPROVE))).status).toBe('ANSWERED');

  const late = await office.open({ expiresInMs: 0 });
  await expect(office.answer(late, APPROVE)).rejects.toThrow('Expired');
  const { request } = await office.requests.waitRequest({ id: late });
  expect([request.status, request.reason]).toEqual(['EXPIRED', expect.stringMatching(/^expired:/)]);
  expect((await office.read(await office.open({ neverExpires: true }))).expiresAt).toBeUndefined();
});

describe('the page behind a mailed link', () => {
  async function mailed(spec) {
    const person = await office.hire('Reader');
    const id = await office.open({ assignees: [person.email], ...spec });
    const mail = await eventually(
      () => world.mail.to(person.email)[0].html && world.mail.to(person.email)[0],
    );
    return { person, id, mail, link: /href="([^"]+)"/.exec(mail.html)[1] };
  }
  const post = (link, body) => fetch(link, { method: 'POST', body });

  test('decides nothing by being fetched, runs no script, and shows text as text', async () => {
    const title = '<script>document.forms[0].submit()</script>';
    const { id, mail, link } = await mailed({ title, message: '<img src=x onerror=alert(1)>' });
    expect(mail.html).not.toMatch(/<script|<img/);
    for (const [url] of `${mail.text} ${mail.html}`.matchAll(/http[^\s"<]+/g)) {
      await fetch(url, { method: 'HEAD' });
      const response = await fetch(`${url}?button=0`);
      expect(response.headers.get('content-security-policy')).toContain("default-src 'none'");
      expect(await response.text()).not.toMatch(/<script|<img|http-equiv/);
    }
    expect((await post(link, '')).status).toBe(400);
    expect((await office.read(id)).status).toBe('PENDING');
    expect(JSON.stringify(await office.deliveries(), ['text'])).not.toContain('/requests/');

    expect(await (await post(link, 'button=1&note=Too+much')).text()).toContain('Denied by Reader');
    expect((await post(link, 'button=0')).status).toBe(409);
    expect((await office.read(id)).votes).toMatchObject([{ channel: 'email', note: 'Too much' }]);
  });

  test('holds for one person and one request, and no longer than either', async () => {
    const { person, id, link } = await mailed({});
    const other = await office.open({});
    const { member } = await office.tenant.client(MemberService).getMember({ email: one.email });
    const memberId = link.split('.').at(-3);
    for (const forged of [
      link.replace(id, other),
      link.replace(memberId, member.id),
      link.slice(0, -1),
    ]) {
      expect((await post(forged, 'button=0')).status).toBe(404);
    }
    await office.tenant.client(MemberService).deleteMember({ email: person.email });
    expect((await post(link, 'button=0')).status).toBe(403);

    const brief = await mailed({ expiresInMs: 6000 });
    await office.requests.waitRequest({ id: brief.id });
    expect((await fetch(brief.link)).status).toBe(410);
  });

  test('keeps what was typed into a form that is refused', async () => {
    const { id, link } = await mailed({ kind: 'input', schemaJson });
    expect(await (await post(link, 'field0=A%22&field1=many')).text()).toMatch(
      /value="A&#34;"[^]*must be a whole number/,
    );
    await post(link, 'field0=007&field1=3&field2=');
    expect((await office.read(id)).answer.dataJson).toBe('{"code":"007","count":3}');
  });
});
