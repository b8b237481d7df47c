import { ForwardMigration } from '@penstock/service-kit';

export class AddReplayOrder extends ForwardMigration {
  readonly name = 'AddReplayOrder1798791000000';
  readonly sql = `
    -- Set on a replay: the position of the run that first had its input.
    alter table runs add column first_position bigint;

    update runs set first_position = original.position from runs as original
    where runs.dead_letter = 'OPEN' and runs.cause like 'replay/%' and original.id = runs.lineage;

    -- Tells retention which effects a replay may still need.
    create index on runs (lineage) where dead_letter = 'OPEN'`;
}
