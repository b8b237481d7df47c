import { getOption, type DescMethod } from '@bufbuild/protobuf';
import { access, type Access } from './gen/penstock/common/v1/access_pb';

export const PERMISSIONS = [
  'pipeline:read',
  'pipeline:write',
  'pipeline:run',
  'run:read',
  'run:read-own',
  'run:execute',
  'run:kill',
  'event:publish',
  'request:read',
  'request:create',
  'request:answer',
  'notify:send',
  'secret:write',
  'worker:serve',
  'org:admin',
] as const;

export type Permission = (typeof PERMISSIONS)[number];

/** Holds the id of the run for which a worker calls. */
export const ON_BEHALF_HEADER = 'penstock-on-behalf';

/** A person, as the audit log, a vote and a run's `startedBy` name them. */
export function memberActor(email: string): string {
  return `member:${email}`;
}

/** Who may call an RPC, as its proto declares. If it declares nothing, nobody may. */
export function accessOf(method: DescMethod): Access {
  return getOption(method, access);
}
