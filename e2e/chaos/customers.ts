import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { DurableRunService, RequestService } from '@penstock/api';

const KINDS = [
  'gate',
  'gate',
  'gate',
  'gate',
  'event',
  'event',
  'approved',
  'coded',
  'delegated',
  'undone',
];
const CUSTOMERS = 3;
const PAUSE_MS = 400;
const TIMEOUT_MS = 3000;

/** A call that fails or takes too long gives nothing. It may still have had its effect. */
const tried = (call) =>
  Promise.race([call.catch(() => undefined), sleep(TIMEOUT_MS, undefined, { ref: false })]);

/** Callers that keep a book of what Penstock has acknowledged to them. */
export class Customers {
  /** The ids of the gates' runs. */
  gates = [];
  /** `{ name, kind }` of each piece of durable work. */
  work = [];
  /** The ids of the requests whose answers were taken. */
  answers = new Set();
  unanswered = 0;
  isOrdering = true;
  isAnswering = true;

  constructor(tenant, dice, prompt) {
    Object.assign(this, { tenant, dice, prompt });
    const callers = [...Array.from({ length: CUSTOMERS }, () => KINDS), ['eager'], ['eager']];
    this.ordering = Promise.all(callers.map((kinds) => this.keepOrdering(kinds)));
    this.answering = this.keepAnswering();
  }

  async stopOrdering() {
    this.isOrdering = false;
    await this.ordering;
  }

  async close() {
    this.isOrdering = this.isAnswering = false;
    await this.answering;
  }

  async keepOrdering(kinds) {
    while (this.isOrdering) {
      const kind = kinds.length === 1 ? kinds[0] : this.dice.pick(kinds);
      await (kind === 'gate' ? this.askGate() : this.order(kind, `${kind}-${randomUUID()}`));
      await sleep(PAUSE_MS);
    }
  }

  async askGate() {
    const answer = await tried(this.tenant.gate('check', { total: this.dice.pick([10, 80]) }));
    if (answer?.status === 200 || answer?.status === 422) this.gates.push(answer.body.id);
    else this.unanswered++;
  }

  async order(kind, name) {
    const isTaken = await this.deliver(() =>
      kind === 'event' ? this.publish(name) : this.start(kind, name),
    );
    if (!isTaken) return;
    this.work.push({ name, kind });
    if (kind !== 'undone') return;
    const payment = { id: `paid-${name}`, type: 'Paid', payload: {}, resources: [`work:${name}`] };
    await this.deliver(
      async () => (await this.tenant.rest('POST /api/events', payment)).status === 202,
    );
  }

  /** As a careful client does, it repeats a call until that is acknowledged. Then it does so once more. */
  async deliver(call) {
    while (!(await tried(call()))) {
      if (!this.isAnswering) return false;
      this.unanswered++;
      await sleep(PAUSE_MS);
    }
    await tried(call());
    return true;
  }

  async publish(name) {
    const event = {
      id: name,
      type: 'Placed',
      payload: { name },
      subject: { type: 'work', id: name },
    };
    return (await this.tenant.rest('POST /api/events', event)).status === 202;
  }

  start(pipeline, name) {
    return this.tenant.client(DurableRunService).startRun({
      pipeline,
      inputJson: JSON.stringify({ name, prompt: this.prompt }),
      idempotencyKey: name,
      subject: { type: 'work', id: name },
    });
  }

  async keepAnswering() {
    const requests = this.tenant.client(RequestService);
    const answer = async ({ id }) => {
      // One that comes back after its answer was taken stays open, for the check to find.
      if (this.answers.has(id)) return;
      if (await tried(requests.answerRequest({ id, reply: { action: 'approve' } }))) {
        this.answers.add(id);
      }
    };
    while (this.isAnswering) {
      const open = await tried(requests.listRequests({ status: 'PENDING', pageSize: 20 }));
      await Promise.all(open?.requests.map(answer) ?? []);
      await sleep(PAUSE_MS);
    }
  }
}
