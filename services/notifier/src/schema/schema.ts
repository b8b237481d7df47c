import type { Schema } from '@penstock/service-kit';
import { CreateNotifier } from './1798765200000-create-notifier';

export const schema: Schema = { name: 'notifier', entities: [], migrations: [CreateNotifier] };
