import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import type { tl } from '@mtcute/node';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { FakeAccount } from './account';
import { DataCenter, RpcRefusal, type Session } from './data-center';
import { ciphers, newServerKey } from './key-exchange';
import { challengeFor } from './password';
import { blank } from './schema';

/** A client calls the first, and is sent on to the other, where every account lives. */
const [FIRST_DC, HOME_DC] = [2, 4];

/** How far one session has come with signing in. */
interface Login {
  account: FakeAccount;
  codeHash: string;
  stage: 'code' | 'password' | 'done';
  challenge?: ReturnType<typeof challengeFor>;
}

/** Telegram as a user account's client meets it: two data centers on loopback, which speak MTProto. */
export class FakeMtproto {
  readonly apiId = 12_345;
  readonly apiHash = '0123456789abcdef0123456789abcdef';
  /** Each call that broke one of Telegram's rules. */
  readonly violations: string[] = [];
  /** The settings with which a stack can reach and trust it. They are there once it has started. */
  readonly env: Record<string, string> = {};
  url = '';
  private readonly accounts: FakeAccount[] = [];
  private readonly logins = new Map<Session, Login>();
  private centers: DataCenter[] = [];

  async start(): Promise<void> {
    await ciphers.initialize();
    const serverKey = newServerKey();
    this.centers = [FIRST_DC, HOME_DC].map(
      (id) =>
        new DataCenter({
          id,
          serverKey,
          answer: (call, session) => this.answer(call, session),
          onViolation: (what) => this.violations.push(what),
        }),
    );
    await Promise.all(this.centers.map((center) => center.start()));
    const hosts = this.centers.map(({ port }) => `127.0.0.1:${port}`);
    this.url = `tcp://${hosts[0]}`;
    this.env.PENSTOCK_EGRESS_ALLOW = hosts.join();
    this.env.PENSTOCK_TELEGRAM_PUBLIC_KEY = serverKey.pem;
  }

  async close(): Promise<void> {
    await Promise.all(this.centers.map((center) => center.close()));
  }

  addAccount({ password }: { password?: string } = {}): FakeAccount {
    const account = new FakeAccount(password, (what) => this.violations.push(what));
    this.accounts.push(account);
    return account;
  }

  /** The sessions that are signed in to an account. */
  sessionsOf(account: FakeAccount): Session[] {
    return [...this.logins].flatMap(([session, login]) =>
      login.account === account && login.stage === 'done' ? session : [],
    );
  }

  /** Does what an account's owner can do under Devices. */
  endSessions(account: FakeAccount): void {
    for (const session of this.sessionsOf(account)) this.logins.delete(session);
  }

  dropConnections(): void {
    for (const center of this.centers) center.dropConnections();
  }

  private answer(call: tl.RpcMethod, session: Session): { _: string } | true {
    const login = this.logins.get(session);
    if (call._ === 'initConnection' && call.apiId !== this.apiId) {
      throw new RpcRefusal(400, 'API_ID_INVALID');
    }
    if (
      call._ === 'initConnection' ||
      call._ === 'invokeWithLayer' ||
      call._ === 'invokeWithoutUpdates'
    ) {
      return this.answer(wrappedIn(call), session);
    }
    if (call._ === 'help.getConfig') return this.config(session);
    if (call._ === 'auth.sendCode') return this.sendCode(call, session);
    if (!login) throw new RpcRefusal(401, 'AUTH_KEY_UNREGISTERED');
    if (login.stage !== 'done') return authorize(call, login);
    // The real one minds only connections from two addresses, which loopback cannot tell apart.
    if (session.sockets.size > 1) {
      this.violations.push('A session was used on two connections at once');
      this.logins.delete(session);
      throw new RpcRefusal(406, 'AUTH_KEY_DUPLICATED');
    }
    if (call._ !== 'auth.logOut') return login.account.answer(call);
    this.logins.delete(session);
    return { _: 'auth.loggedOut' };
  }

  private config({ dcId: thisDc }: Session) {
    const dcOptions = this.centers.map(({ options: { id }, port }) => ({
      _: 'dcOption',
      id,
      ipAddress: '127.0.0.1',
      port,
    }));
    return { ...blank('config'), thisDc, dcOptions, expires: Math.floor(Date.now() / 1000) + 3600 };
  }

  private sendCode(call: tl.auth.RawSendCodeRequest, session: Session): tl.auth.RawSentCode {
    if (call.apiHash !== this.apiHash) throw new RpcRefusal(400, 'API_ID_INVALID');
    const account = this.accounts.find(({ phone }) => phone === `+${call.phoneNumber}`);
    if (!account) throw new RpcRefusal(400, 'PHONE_NUMBER_INVALID');
    if (session.dcId !== HOME_DC) throw new RpcRefusal(303, `PHONE_MIGRATE_${HOME_DC}`);
    const codeHash = randomUUID();
    this.logins.set(session, { account, codeHash, stage: 'code' });
    return {
      _: 'auth.sentCode',
      type: { _: 'auth.sentCodeTypeApp', length: 5 },
      phoneCodeHash: codeHash,
    };
  }
}

function wrappedIn({ query }: { query: tl.TlObject }): tl.RpcMethod {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- a wrapper holds only calls
  return query as tl.RpcMethod;
}

function authorize(call: tl.RpcMethod, login: Login): tl.TlObject {
  const { account, stage } = login;
  if (call._ === 'account.getPassword' && stage === 'password') {
    login.challenge = challengeFor(account.password ?? '');
    return login.challenge.question;
  }
  if (call._ === 'auth.signIn') {
    if (stage !== 'code' || call.phoneCodeHash !== login.codeHash) {
      throw new RpcRefusal(400, 'PHONE_CODE_EXPIRED');
    }
    if (call.phoneCode !== account.code) throw new RpcRefusal(400, 'PHONE_CODE_INVALID');
    login.stage = 'password';
    if (account.password) throw new RpcRefusal(401, 'SESSION_PASSWORD_NEEDED');
  } else if (call._ === 'auth.checkPassword' && call.password._ === 'inputCheckPasswordSRP') {
    if (!login.challenge?.isMetBy(call.password)) {
      throw new RpcRefusal(400, 'PASSWORD_HASH_INVALID');
    }
  } else {
    throw new RpcRefusal(401, 'AUTH_KEY_UNREGISTERED');
  }
  login.stage = 'done';
  return { _: 'auth.authorization', user: { ...account.self.user, self: true } };
}

/** Call it before the hook that starts a stack, and give that stack its `env`. */
export function useMtproto(): FakeMtproto {
  const telegram = new FakeMtproto();
  beforeAll(() => telegram.start());
  afterEach(() => assert.deepEqual(telegram.violations.splice(0), []));
  afterAll(() => telegram.close());
  return telegram;
}
