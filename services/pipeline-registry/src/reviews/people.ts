import type { EntityManager } from 'typeorm';
import { keyMakersOf } from '../api-keys/store';

/** A key counts as whoever created it. One that the operator has made counts as a person of its own. */
export async function personBehind(
  sql: EntityManager,
  organizationId: string,
  actor: string,
): Promise<string> {
  const makers = await keyMakersOf(sql, organizationId);
  let person = actor;
  for (let maker = makers[person]; maker; maker = makers[person]) person = maker;
  return person;
}

export async function areDifferentPeople(
  sql: EntityManager,
  organizationId: string,
  one: string,
  other: string,
) {
  return (
    (await personBehind(sql, organizationId, one)) !==
    (await personBehind(sql, organizationId, other))
  );
}
