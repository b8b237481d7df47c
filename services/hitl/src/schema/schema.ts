import type { Schema } from '@penstock/service-kit';
import { CreateHitl } from './1798765200000-create-hitl';

export const schema: Schema = { name: 'hitl', entities: [], migrations: [CreateHitl] };
