import type { Schema } from '@penstock/service-kit';
import { CreateObservability } from './1798675200000-create-observability';

export const schema: Schema = {
  name: 'observability',
  entities: [],
  migrations: [CreateObservability],
};
