import { ForwardMigration } from '@penstock/service-kit';

export class AddAssumptions extends ForwardMigration {
  readonly name = 'AddAssumptions1798884000000';
  readonly sql = `
    -- Rolls back a transaction whose writes were sent without waiting to read what they depend on.
    create function assume(holds boolean) returns void language plpgsql as $$
    begin
      if holds is not true then
        raise exception 'Penstock will repeat this transaction, since its data has changed'
          using errcode = 'PS001';
      end if;
    end $$`;
}
