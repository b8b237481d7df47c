import { valueNames } from '@penstock/api';
import type { EntityManager } from 'typeorm';
import { storable } from '../metrics/violations';
import type { RunSearch } from './conditions';
import { storedValue } from './values';

const MOST_NAMES = 200;

/** On its own, or in a `traceparent`. */
const TRACE_ID = /^(?:00-)?([\da-f]{32})(?:-[\da-f]{16}-[\da-f]{2})?$/i;

type Labels = Pick<
  RunSearch,
  'subjectType' | 'subjectId' | 'correlationId' | 'traceId' | 'idPrefix' | 'idSuffix'
>;

/** Turns a search with a `text` into one search for each thing that the text could name. */
export async function readingsOf(
  sql: EntityManager,
  { text = '', ...search }: RunSearch,
): Promise<RunSearch[]> {
  const [, traceId] = TRACE_ID.exec(text) ?? [];
  const labels: Labels[] = [
    { subjectId: text },
    { correlationId: text },
    ...[...text.matchAll(/(?<=.):(?=.)/g)].slice(0, 5).map(({ index }) => ({
      subjectType: text.slice(0, index),
      subjectId: text.slice(index + 1),
    })),
    ...(traceId ? [{ traceId }] : []),
    ...(/^[\da-f]{8}$/i.test(text) ? [{ idSuffix: text.toLowerCase() }] : []),
    ...(/^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text) ? [{ idPrefix: text }] : []),
  ];
  const fitsFilters = (reading: Labels) =>
    Object.entries(reading).every(([name, value]) =>
      [undefined, '', value].includes(Reflect.get(search, name)),
    );
  const byValue = (await namesOfValue(sql, search.organizationId, text)).map((name) => ({
    valueTests: [{ name, comparison: '=' as const, value: text }, ...(search.valueTests ?? [])],
  }));
  return [...labels.filter(fitsFilters), ...byValue].map((reading) => ({ ...search, ...reading }));
}

/** Hops through the index from one name to the next, and gives those under which some run has a value. */
async function namesOfValue(sql: EntityManager, organizationId: string, text: string) {
  const rows: { name: string }[] = await sql.query(
    `with recursive names as (
       select min(name) as name from run_values where organization_id = $1
       union all
       select (select min(name) from run_values where organization_id = $1 and name > names.name) from names where name is not null
     )
     select name from (table names limit ${MOST_NAMES}) as known
     where (select true from run_values where (organization_id, name) = ($1, known.name) and value = any($2) limit 1)`,
    [
      organizationId,
      [storable(text), storedValue({ name: valueNames.index(''), value: text }).value],
    ],
  );
  return rows.map(({ name }) => name);
}
