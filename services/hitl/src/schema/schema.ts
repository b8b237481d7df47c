import type { Schema } from '@penstock/service-kit';
import { CreateHitl } from './1798765200000-create-hitl';
import { AddStreamMark } from './1798768800000-add-stream-mark';
import { AddWidgets } from './1798779600000-add-widgets';

export const schema: Schema = {
  name: 'hitl',
  entities: [],
  avoidsTableScans: true,
  migrations: [CreateHitl, AddStreamMark, AddWidgets],
};
