import { permissionDenied, PERMISSIONS, type Permission } from '@penstock/api';
import type { Call } from '@penstock/service-kit';

const viewer: Permission[] = ['pipeline:read', 'run:read', 'request:read'];
const caller: Permission[] = ['pipeline:run', 'event:publish', 'run:read-own', 'run:execute'];
const operator: Permission[] = [...new Set([...viewer, ...caller]), 'run:kill', 'request:answer'];

export const ROLES = new Map<string, readonly Permission[]>([
  ['viewer', viewer],
  ['approver', ['request:read', 'request:answer']],
  ['caller', caller],
  ['operator', operator],
  ['editor', [...operator, 'pipeline:write']],
  ['worker', ['worker:serve']],
  ['owner', PERMISSIONS],
]);

/**
 * All that a key or a member may do. A role is looked up on each use, so it can grow with a
 * release.
 */
export function permissionsOf(key: { role: string; permissions?: string[] }): string[] {
  const all = new Set([...(ROLES.get(key.role) ?? []), ...(key.permissions ?? [])]);
  if (all.has('pipeline:read')) all.add('run:read');
  if (all.has('run:read')) all.add('run:read-own');
  return [...all];
}

export function requireHeld({ caller: giver }: Call, given: string[]): void {
  if (giver.kind !== 'member') return;
  const beyond = given.filter((permission) => !giver.permissions.includes(permission));
  if (beyond.length === 0) return;
  throw permissionDenied(
    `You cannot give permissions that you do not hold yourself: ${beyond.join(', ')}.`,
  );
}
