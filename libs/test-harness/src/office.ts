import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import {
  ChannelService,
  GroupService,
  MemberService,
  MessageService,
  RequestService,
  type Request,
} from '@penstock/api';
import { eventually } from './eventually';
import { Tenant } from './tenant';
import type { World } from './world';

/** Digits that no other test has, for a chat, a user or a bot. */
const newId = () => String(randomInt(1e9, 1e10));

/** An organization with its people and channels. */
export class Office {
  readonly botId = newId();
  /** Where Slack calls it. */
  slackUrl = '';

  constructor(
    private readonly world: World,
    readonly tenant: Tenant,
  ) {}

  static newId = newId;

  static async create(world: World): Promise<Office> {
    return new Office(world, await Tenant.create(world.stack));
  }

  get requests() {
    return this.tenant.client(RequestService);
  }

  get channels() {
    return this.tenant.client(ChannelService);
  }

  /** Sets up a bot, a Slack app and mail. */
  async connect({ receive = 'webhook' } = {}): Promise<this> {
    const { telegram, slack, mail } = this.world;
    await this.channels.setChannel({
      channel: { name: 'bot', kind: 'telegram', url: telegram.url, receive },
      secret: `${this.botId}:good`,
    });
    const { channel } = await this.channels.setChannel({
      channel: { name: 'slack', kind: 'slack', url: slack.url },
      secret: slack.token,
      signingSecret: slack.signingSecret,
    });
    this.slackUrl = channel?.callbackUrl ?? '';
    await this.channels.setChannel({
      channel: {
        name: 'mail',
        kind: 'email',
        url: `smtp://${mail.host}`,
        from: 'penstock@example.com',
      },
    });
    return this;
  }

  /** Adds a member who is linked everywhere, and gives them with a client that is signed in. */
  async hire(name: string, { role = 'approver', groups = [] as string[], ...more } = {}) {
    const { tenant } = this;
    for (const group of groups) {
      await tenant.client(GroupService).createGroup({ name: group, idempotencyKey: group });
    }
    const id = newId();
    const email = `${name.toLowerCase()}-${id}@example.com`;
    const member = {
      email,
      name,
      role,
      groups,
      slackUserId: `U${id}`,
      telegramUserId: id,
      ...more,
    };
    await tenant.client(MemberService).createMember({ member });
    const token = await this.world.issuer.tokenFor(email);
    const signedIn = new Tenant(tenant.stack, tenant.organization, token);
    const answer = async (requestId: string, reply: object) =>
      (await signedIn.client(RequestService).answerRequest({ id: requestId, reply })).request;
    return { ...member, signedIn, answer };
  }

  async open(spec: object): Promise<string> {
    const { request } = await this.requests.openRequest({ spec: { title: 'May we?', ...spec } });
    return request?.id ?? '';
  }

  async read(id: string): Promise<Request | undefined> {
    return (await this.requests.getRequest({ id })).request;
  }

  /** Waits until a run has a request with this title open, or any, and gives its id. */
  pending(runId: string, title?: string): Promise<string> {
    return eventually(async () => {
      const { requests } = await this.requests.listRequests({ runId, status: 'PENDING' });
      const found = requests.find(({ spec }) => !title || spec?.title === title);
      assert.ok(found, `The run has no request ${title ?? ''} open`);
      return found.id;
    });
  }

  async answer(id: string, reply: object): Promise<Request | undefined> {
    return (await this.requests.answerRequest({ id, reply })).request;
  }

  async send(message: object, idempotencyKey = '') {
    const request = { message: { parseMode: 'plain', ...message }, idempotencyKey };
    return (await this.tenant.client(MessageService).sendMessage(request)).delivery;
  }

  /** Oldest first. */
  async deliveries(filter: { runId?: string; status?: string } = {}) {
    const request = { ...filter, pageSize: 500 };
    return (
      await this.tenant.client(MessageService).listDeliveries(request)
    ).deliveries.toReversed();
  }

  /** Waits until nothing is queued. */
  async drained(): Promise<void> {
    await eventually(async () => assert.deepEqual(await this.deliveries({ status: 'QUEUED' }), []));
  }
}
