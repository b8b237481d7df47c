import { ForwardMigration } from '@penstock/service-kit';

export class CountSpamRefusals extends ForwardMigration {
  readonly name = 'CountSpamRefusals1798909200000';
  readonly sql = `
    -- The delivery whose send met the account's limit, until @SpamBot has confirmed that limit.
    alter table telegram_accounts add column refused_delivery_id uuid;

    -- How many times in a row it has met PEER_FLOOD, and @SpamBot has then found no limit.
    alter table deliveries add column spam_refusals int not null default 0`;
}
