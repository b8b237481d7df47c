import { join } from 'node:path';
import { VariableService } from '@penstock/api';
import {
  eventually,
  Office,
  ROOT,
  runCli,
  startTraceReceiver,
  useParts,
  usePeople,
} from '@penstock/test-harness';
import { ApprovalCancelledError } from 'penstock/sdk';
import { mockContext } from 'penstock/testing';
import refund from './features/refunds/refund.pipeline';

const FOLDER = join(ROOT, 'examples/refunds');
const keep = useParts();
const env = {};
let traces;
beforeAll(async () => Object.assign(env, (traces = keep(await startTraceReceiver())).env));
const world = usePeople({ env });
const { stack, slack, partner } = world;

let office;
let payments;
let worker;
let finance;
const startWorker = () =>
  stack
    .addWorker(office.tenant, join(FOLDER, 'features'), { PAYMENTS_URL: payments.url })
    .serving();

beforeAll(async () => {
  office = await (await Office.create(world)).connect();
  finance = [];
  for (const name of ['First', 'Second', 'Third']) {
    finance.push(await office.hire(name, { groups: ['finance'] }));
  }
  payments = partner.route();
  worker = await startWorker();
  await office.tenant
    .client(VariableService)
    .setVariable({ name: 'PAYMENTS_URL', value: payments.url });
  const server = { PENSTOCK_URL: stack.dev.url, PENSTOCK_API_KEY: office.tenant.apiKey };
  await runCli(['pipeline', 'save', join(FOLDER, 'refund-graph.yaml')], { env: server });
});

const paid = (orderId) => payments.received.filter(({ body }) => body.includes(orderId));
const start = (pipeline, orderId, amount) =>
  office.tenant.start(pipeline, { orderId, amount, askedBy: 'desk@example.com' });

describe.each(['refund', 'refund-graph'])('%s', (pipeline) => {
  test('is approved in Slack and by mail, in one trace, across a restart of the worker', async () => {
    const [first, second, third] = finance;
    const orderId = `${pipeline}-large`;
    const runId = await start(pipeline, orderId, 812.5);
    await office.tenant.reaches(runId, 'WAITING');
    const cardOf = ({ slackUserId }) =>
      slack.in(slackUserId).find(({ text }) => text.includes(orderId));
    const mailsOf = ({ email }) =>
      world.mail.to(email).filter(({ subject }) => subject.includes(orderId));
    await eventually(() => expect([cardOf(first), mailsOf(second)[0]]).not.toContain(undefined));

    await slack.press(office.slackUrl, cardOf(first), 'Approve', first.slackUserId);
    await worker.kill();
    worker = await startWorker();
    expect(paid(orderId)).toEqual([]);
    const [link] = /http[^\s)]+/.exec(mailsOf(second)[0].text);
    expect((await fetch(link, { method: 'POST', body: 'button=0' })).status).toBe(200);

    const { status, traceId, timeline } = await office.tenant.ended(runId);
    expect([status, paid(orderId).length]).toEqual(['SUCCEEDED', 1]);
    expect(timeline.map((each) => each.status)).toContain('WAITING');
    const who = /Approved by First and Second\nFirst, by slack: Approve\nSecond, by email: Approve/;
    await eventually(() => {
      for (const person of [first, third]) {
        expect(cardOf(person)).toMatchObject({ text: expect.stringMatching(who), buttons: [] });
      }
      const [asked, closed] = mailsOf(second);
      expect(closed).toMatchObject({
        text: expect.stringMatching(who),
        inReplyTo: asked.messageId,
      });
    });

    await eventually(() => {
      const spans = traces.spans.filter((span) => span.traceId === traceId);
      const services = [
        'executor',
        'hitl',
        'notifier',
        ...(pipeline === 'refund' ? ['worker'] : []),
      ];
      expect(spans.map(({ service }) => service)).toEqual(
        expect.arrayContaining(services.map((name) => `penstock-${name}`)),
      );
      expect(spans.map(({ name }) => name)).toEqual(
        expect.arrayContaining(['hitl:requested', 'hitl:responded', 'send email', 'edit slack']),
      );
      const ids = new Set(spans.map(({ spanId }) => spanId));
      expect(spans.filter(({ parentSpanId }) => parentSpanId && !ids.has(parentSpanId))).toEqual(
        [],
      );
    });
  });

  test('pays a small one at once, and none that someone denies', async () => {
    await office.tenant.ended(await start(pipeline, `${pipeline}-small`, 500));
    const runId = await start(pipeline, `${pipeline}-denied`, 501);
    await finance[0].answer(await office.pending(runId), { action: 'deny' });
    await office.tenant.ended(runId);
    expect([paid(`${pipeline}-small`).length, paid(`${pipeline}-denied`).length]).toEqual([1, 0]);
  });
});

test('the code can be tested with no server', async () => {
  const input = { orderId: '1042', amount: 900, askedBy: 'desk@example.com' };
  const ctx = mockContext({ answers: [{ actionId: 'approve' }], steps: { 'pay-back': () => {} } });
  expect(await ctx.invoke(refund, 'run', input)).toEqual({ refunded: true });
  expect(ctx.mock.requests).toMatchObject([{ kind: 'approval', quorum: 2 }]);
  expect(ctx.mock.messages).toMatchObject([{ text: 'Order 1042 has been refunded.' }]);
  await expect(mockContext().invoke(refund, 'run', input)).rejects.toThrow(ApprovalCancelledError);
});
