import type { Schema } from '@penstock/service-kit';
import { CreateExecutor } from './1798675200000-create-executor';

export const schema: Schema = { name: 'executor', entities: [], migrations: [CreateExecutor] };
