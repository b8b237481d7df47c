import type { User } from '@mtcute/node';
import { failedPrecondition, invalidField } from '@penstock/api';
import { checked, type Cipher, type Database } from '@penstock/service-kit';
import { z } from 'zod';
import type { Channel } from '../channels/store';
import type { Connection } from './connection';
import type { Connector } from './connector';
import { isAnswer } from './errors';
import { passwordNeeded, signInError } from './sign-in-errors';

const startRule = z.object({
  phone: z
    .string()
    .transform((text) => text.replace(/[\s()-]/g, ''))
    .pipe(
      z
        .string()
        .regex(
          /^\+?\d{7,15}$/,
          'This must be a phone number with its country code, such as +15551234567.',
        ),
    ),
  apiId: z.int().positive('This must be the api_id from my.telegram.org.'),
  apiHash: z
    .string()
    .trim()
    .regex(/^[\da-f]{32}$/i, 'This must be the api_hash from my.telegram.org.'),
  url: z
    .string()
    .refine(
      (text) => text === '' || (/^tcp:\/\/[\w.:[\]-]{1,260}$/.test(text) && URL.canParse(text)),
      'This must be a URL such as tcp://149.154.167.50:443.',
    ),
});

const finishRule = z.object({ code: z.string().trim().max(100), password: z.string().max(1000) });

/** The channel that a sign-in is for. */
type Place = Pick<Channel, 'id' | 'organizationId' | 'name'>;

/** Stored rows hold this shape, sealed. */
interface Pending {
  session: string;
  apiId: number;
  url: string;
  phone: string;
  phoneCodeHash: string;
  /** Telegram has taken the code, and now wants the password. */
  needsPassword?: boolean;
}

/** Signs user accounts in. The half-made session is sealed in Postgres, so any replica can finish. */
export class SignIns {
  constructor(
    private readonly database: Database,
    private readonly cipher: Cipher,
    private readonly connector: Connector,
  ) {}

  /** Has Telegram send a code, and says by which way. It replaces any sign-in under way. */
  async start(place: Place, request: object): Promise<string> {
    const { phone, apiId, apiHash, url } = checked(startRule, request);
    const { type, ...made } = await this.connected(
      place,
      { apiId, apiHash, url },
      async ({ client }) => {
        const sent = await client.sendCode({ phone });
        if (!('phoneCodeHash' in sent) || sent.type === 'email_required') {
          throw failedPrecondition("Telegram sent no code. Sign in with Telegram's own app first.");
        }
        const { phoneCodeHash } = sent;
        return { type: sent.type, phoneCodeHash, session: await client.exportSession() };
      },
    );
    await this.database.query(
      `insert into telegram_sign_ins values ($1, $2, now() + interval '15 min')
       on conflict (channel_id) do update set sealed = $2, expires_at = excluded.expires_at, busy_until = 'epoch'`,
      [place.id, this.seal(place, { ...made, apiId, url, phone })],
    );
    return type;
  }

  /**
   * Gives the settings and the session for the account's channel, and leaves no connection open.
   * If `requireWanted` throws for the account's id, the new session is logged out again.
   */
  async finish(place: Place, request: object, requireWanted: (userId: string) => void) {
    const proof = checked(finishRule, request);
    const pending = await this.claim(place);
    const { apiId, url, session } = pending;
    try {
      return await this.connected(place, { apiId, session }, async (connection) => {
        const { client } = connection;
        const { id, username } = await this.prove(connection, { place, pending }, proof);
        try {
          requireWanted(String(id));
        } catch (error) {
          await client.logOut();
          throw error;
        }
        const secret = await client.exportSession();
        return { apiId, url, secret, botId: String(id), botName: username ?? '' };
      });
    } catch (error) {
      await this.database.query(
        `update telegram_sign_ins set busy_until = 'epoch' where channel_id = $1`,
        [place.id],
      );
      throw error;
    }
  }

  private async prove(
    { client }: Connection,
    { place, pending }: { place: Place; pending: Pending },
    { code, password }: z.output<typeof finishRule>,
  ): Promise<User> {
    if (!pending.needsPassword) {
      if (!code) throw invalidField('code', 'This is missing.');
      const { phone, phoneCodeHash } = pending;
      try {
        return await client.signIn({ phone, phoneCodeHash, phoneCode: code });
      } catch (error) {
        if (!isAnswer(error, 'SESSION_PASSWORD_NEEDED')) throw error;
      }
      await this.database.query('update telegram_sign_ins set sealed = $2 where channel_id = $1', [
        place.id,
        this.seal(place, { ...pending, needsPassword: true }),
      ]);
    }
    if (!password) throw passwordNeeded();
    return client.checkPassword(password);
  }

  /** Only one call at a time may connect with a sign-in's session. */
  private async claim({ id, name }: Place): Promise<Pending> {
    const [row] = await this.database.query<{ sealed: Buffer }>(
      `with claimed as (
         update telegram_sign_ins set busy_until = now() + interval '30 s'
         where channel_id = $1 and expires_at > now() and busy_until < now() returning sealed
       )
       table claimed`,
      [id],
    );
    if (row) return JSON.parse(this.cipher.open(row.sealed, `sign-in/${id}`));
    throw failedPrecondition(
      `No sign-in of "${name}" is waiting for a code. It may have expired, or another call may be finishing it.`,
    );
  }

  private seal({ id }: Place, pending: Pending): Buffer {
    return this.cipher.seal(JSON.stringify(pending), `sign-in/${id}`);
  }

  private async connected<T>(
    { organizationId }: Place,
    options: Parameters<Connector['connect']>[1],
    work: (connection: Connection) => Promise<T>,
  ): Promise<T> {
    let connection: Connection | undefined;
    try {
      connection = await this.connector.connect(organizationId, options);
      return await connection.run(work);
    } catch (error) {
      throw signInError(error);
    } finally {
      void connection?.close();
    }
  }
}
