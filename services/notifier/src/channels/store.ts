import type { SurfaceDocument } from '@penstock/graph';
import type { Cipher, Database, SealedColumn } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { validate as isUuid } from 'uuid';

export const CHANNEL_KINDS = ['telegram', 'telegram-account', 'slack', 'email', 'webhook'] as const;

export type ChannelKind = (typeof CHANNEL_KINDS)[number];

export const LEVELS = ['all', 'failures', 'none'] as const;

/** Stored rows hold this shape. */
export interface ChannelSettings {
  kind: ChannelKind;
  url: string;
  from: string;
  receive: string;
  /** A user account's id is here too, and its username in `botName`. */
  botId: string;
  /** In Telegram, without its @. */
  botName?: string;
  /** The Telegram application as which a user account connects. */
  apiId?: number;
  oauth?: { tokenUrl: string; clientId: string; scope: string } | undefined;
}

export interface Channel extends ChannelSettings {
  id: string;
  organizationId: string;
  name: string;
  updatedAt: Date;
}

export interface Secrets {
  /** For a Telegram user account, this is its session. */
  secret: string;
  /** Proves the provider's callbacks. */
  signingSecret: string;
  refreshToken?: string | undefined;
}

/** All that decides where an organization's messages go. */
export interface Reach {
  channels: Channel[];
  statusSurface: SurfaceDocument | undefined;
  level: (typeof LEVELS)[number];
}

type Row = Omit<Channel, keyof ChannelSettings> & { settings: ChannelSettings; sealed: Buffer };

const COLUMNS = `id, organization_id as "organizationId", name, updated_at as "updatedAt", settings`;

/** Every column that holds a sealed value. One that is left out would not get a new key. */
export const sealedColumns: SealedColumn[] = [
  { table: 'notifier.channels', column: 'sealed', owner: `'channel/' || id` },
  { table: 'notifier.telegram_sign_ins', column: 'sealed', owner: `'sign-in/' || channel_id` },
];

export class ChannelStore {
  constructor(
    private readonly database: Database,
    private readonly cipher: Cipher,
  ) {}

  reachOf(organizationId: string): Promise<Reach> {
    return this.database.use((sql) => reachOf(sql, organizationId));
  }

  /** A channel with its secrets. */
  async open(id: string): Promise<(Channel & Secrets) | undefined> {
    const select = `select ${COLUMNS}, sealed from channels where id = $1`;
    const [row] = isUuid(id) ? await this.database.query<Row>(select, [id]) : [];
    if (!row) return undefined;
    const { settings, sealed, ...rest } = row;
    return { ...rest, ...settings, ...JSON.parse(this.cipher.open(sealed, `channel/${id}`)) };
  }

  /** If the channel now has another bot, polling starts again, since update ids are per bot. */
  async save(sql: EntityManager, channel: Channel & Secrets): Promise<void> {
    const {
      id,
      organizationId,
      name,
      updatedAt,
      secret,
      signingSecret,
      refreshToken,
      ...settings
    } = channel;
    const secrets: Secrets = { secret, signingSecret, refreshToken };
    const sealed = this.cipher.seal(JSON.stringify(secrets), `channel/${id}`);
    await sql.query(
      `insert into channels values ($1, $2, $3, $4, $5, $6)
       on conflict (id) do update set settings = $4, sealed = $5, updated_at = $6,
         next_update = case when channels.settings ->> 'botId' = $7 then channels.next_update else 0 end`,
      [id, organizationId, name, JSON.stringify(settings), sealed, updatedAt, settings.botId],
    );
  }
}

export async function reachOf(sql: EntityManager, organizationId: string): Promise<Reach> {
  const rows: Omit<Row, 'sealed'>[] = await sql.query(
    `select ${COLUMNS} from channels where organization_id = $1 order by name`,
    [organizationId],
  );
  const [own]: { surface: SurfaceDocument | null; level: Reach['level'] }[] = await sql.query(
    'select status_surface as surface, level from organizations where id = $1',
    [organizationId],
  );
  return {
    channels: rows.map(({ settings, ...rest }) => ({ ...rest, ...settings })),
    statusSurface: own?.surface ?? undefined,
    level: own?.level ?? 'failures',
  };
}
