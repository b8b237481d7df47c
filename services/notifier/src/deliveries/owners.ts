import type { Member } from '@penstock/api';
import type { Reach } from '../channels/store';
import { addressesOf, routesOf, type NoRoute, type Route } from './routing';

/** `name` is the same at each attempt, so it can be part of a delivery's key. */
interface OwnerRoute {
  name: string;
  to: Route | NoRoute;
}

/**
 * The ways to reach the owners among some members. After those comes an entry for each owner whom
 * no channel reaches, or one that says that there is no owner.
 */
export function ownerRoutes(reach: Reach, people: { member?: Member | undefined }[]): OwnerRoute[] {
  const owners = people.flatMap(({ member }) => (member?.role === 'owner' ? member : []));
  if (owners.length === 0) {
    return [
      { name: 'nobody', to: { surface: undefined, obstacle: 'No member has the role owner' } },
    ];
  }
  const obstacle = "No channel reaches any of this owner's addresses";
  return [
    ...routesOf(reach, owners.flatMap(addressesOf)).map((to) => ({ name: to.destination, to })),
    ...owners
      .filter((owner) => routesOf(reach, addressesOf(owner)).length === 0)
      .map((owner) => ({ name: owner.id, to: { surface: addressesOf(owner)[0], obstacle } })),
  ];
}
