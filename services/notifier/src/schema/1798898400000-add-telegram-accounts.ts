import { ForwardMigration } from '@penstock/service-kit';

export class AddTelegramAccounts extends ForwardMigration {
  readonly name = 'AddTelegramAccounts1798898400000';
  readonly sql = `
    -- The state of a channel that is a Telegram user account.
    create table telegram_accounts (
      channel_id uuid primary key references channels on delete cascade,
      -- The one replica that may connect with its session.
      holder uuid,
      held_until timestamptz not null default 'epoch',
      -- The limit that it last hit. The reason is null once that has been lifted.
      limit_reason text,
      limited_since timestamptz,
      limited_until timestamptz,
      last_check_at timestamptz,
      next_check_at timestamptz
    );

    -- A sign-in that waits for its code or its password. Its channel may not exist yet.
    create table telegram_sign_ins (
      channel_id uuid primary key,
      sealed bytea not null,
      expires_at timestamptz not null,
      -- While a call is using its session.
      busy_until timestamptz not null default 'epoch'
    )`;
}
