import type { Schema } from '@penstock/service-kit';
import { CreateObservability } from './1798675200000-create-observability';
import { AddDurableHistory } from './1798704000000-add-durable-history';
import { PartitionRunDetails } from './1798790400000-partition-run-details';
import { AddErasures } from './1799143200000-add-erasures';
import { AddRunValues } from './1799229600000-add-run-values';
import { AddMeasuresAndShadows } from './1799316000000-add-measures-and-shadows';

export const schema: Schema = {
  name: 'observability',
  entities: [],
  migrations: [
    CreateObservability,
    AddDurableHistory,
    PartitionRunDetails,
    AddErasures,
    AddRunValues,
    AddMeasuresAndShadows,
  ],
};
