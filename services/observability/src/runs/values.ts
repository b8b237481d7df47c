import { valueNames, type NamedValue } from '@penstock/api';
import { execute, givenRows } from '@penstock/service-kit';
import type { EntityManager } from 'typeorm';
import { storable } from '../metrics/violations';

const DECIMAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
/** As JavaScript prints a very large or a very small number. An id such as `12e345` is not one. */
const WITH_EXPONENT = /^-?[1-9](?:\.\d+)?e[+-]\d{1,3}$/;

export interface Valued {
  organizationId: string;
  run: { id: string; pipelineId: string | null };
  values: NamedValue[];
}

/** The form in which a value is stored and searched for. Only an indexed value can be a number. */
export function storedValue({ name, value }: NamedValue) {
  const canBeNumber = name.startsWith(valueNames.index(''));
  if (canBeNumber && DECIMAL.test(value)) {
    const number = value.includes('.') ? value.replace(/\.?0*$/, '') : value;
    return { name, value: number, number };
  }
  const number = canBeNumber && WITH_EXPONENT.test(value) ? value : null;
  return { name, value: storable(value), number };
}

export async function insertValues(sql: EntityManager, runs: Valued[]): Promise<void> {
  const rows = runs.flatMap((of) => of.values.map((value) => ({ of, ...storedValue(value) })));
  if (rows.length === 0) return;
  const { names, source, values } = givenRows(rows, {
    organization_id: ['uuid', ({ of }) => of.organizationId],
    run_id: ['uuid', ({ of }) => of.run.id],
    pipeline_id: ['uuid', ({ of }) => of.run.pipelineId],
    name: ['text', ({ name }) => name],
    value: ['text', ({ value }) => value],
    number: ['numeric', ({ number }) => number],
  });
  await execute(sql, {
    text: `insert into run_values (${names}) select * from ${source} order by run_id, name, value
      on conflict do nothing`,
    values,
  });
}

/** Whether any of an organization's runs has an indexed value of this name. */
export async function isIndexed(sql: EntityManager, organizationId: string, name: string) {
  const rows: unknown[] = await sql.query(
    'select from run_values where organization_id = $1 and name = $2 order by value limit 1',
    [organizationId, valueNames.index(name)],
  );
  return rows.length > 0;
}
