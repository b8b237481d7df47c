import type { Schema } from '@penstock/service-kit';
import { CreateNotifier } from './1798765200000-create-notifier';
import { AddAttachments } from './1798776000000-add-attachments';
import { AddContexts } from './1798779600000-add-contexts';
import { AddRetentionIndexes } from './1798791000000-add-retention-indexes';
import { NormalizeBindings } from './1798794000000-normalize-bindings';
import { AddTelegramAccounts } from './1798898400000-add-telegram-accounts';
import { CountSpamRefusals } from './1798909200000-count-spam-refusals';

export const schema: Schema = {
  name: 'notifier',
  entities: [],
  migrations: [
    CreateNotifier,
    AddAttachments,
    AddContexts,
    AddRetentionIndexes,
    NormalizeBindings,
    AddTelegramAccounts,
    CountSpamRefusals,
  ],
};
