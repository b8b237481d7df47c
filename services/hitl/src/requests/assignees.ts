import {
  failedPrecondition,
  invalidField,
  memberActor,
  specOf,
  type Person,
  type Request,
  type RequestSpec,
  type ResolvePeopleResponse,
} from '@penstock/api';
import { unknownName } from '@penstock/validation';

const ANSWER = 'request:answer';
const PERSON_PREFIX = /^(?:member|person|user|email):/;

/** The names by which a person can be assigned. */
function namesOf({ member }: Person): string[] {
  if (!member) return [];
  return [member.email, `role:${member.role}`, ...member.groups.map((name) => `group:${name}`)];
}

/** Whether these permissions are all that it takes to answer. */
export function suffice(permissions: readonly string[], { permission }: RequestSpec): boolean {
  return [ANSWER, permission || ANSWER].every((each) => permissions.includes(each));
}

function isAmong(person: Person, assignees: string[], spec: RequestSpec): boolean {
  return suffice(person.permissions, spec) && namesOf(person).some((n) => assignees.includes(n));
}

/** Gives each assignee its full name. A bare one is a group's or, failing that, a role's. */
export function resolveAssignees(
  given: string[],
  path: string,
  { people, groups }: ResolvePeopleResponse,
): string[] {
  if (given.length === 0) return [];
  const known = new Set([...groups.map((name) => `group:${name}`), ...people.flatMap(namesOf)]);
  return given.map((written, index) => {
    const name = written.trim().toLowerCase();
    const readings = [name.replace(PERSON_PREFIX, ''), `group:${name}`];
    const found = [...readings, `role:${name}`].find((each) => known.has(each));
    if (found) return found;
    const message = unknownName('member, group or role in use', written, [...known]);
    throw invalidField(`${path}[${index}]`, message);
  });
}

/** A page for the owners opens even while there are none, and the log of messages says so. */
export function isPageForOwners({ kind, assignees, escalate }: RequestSpec): boolean {
  return kind === 'widget' && !escalate && assignees.join() === 'role:owner';
}

/** A request that could only expire is refused when it opens, and not a week later. */
export function requireEnough(spec: RequestSpec, people: Person[]): void {
  if (spec.assignees.length === 0) return;
  const assignees = [...spec.assignees, ...(spec.escalate?.to ?? [])];
  const { length: able } = people.filter(
    (person) => isAmong(person, assignees, spec) && !isRequester(spec, actorOf(person)),
  );
  const quorum = Math.max(spec.quorum ?? 1, spec.denyQuorum ?? 1);
  if (able >= quorum) return;
  throw failedPrecondition(
    `The request needs ${quorum} to agree, and ${able} of its assignees can. ` +
      `That takes the permission ${spec.permission || ANSWER}, and the requester does not count.`,
  );
}

export function actorOf({ member }: Person): string {
  return memberActor(member?.email ?? '');
}

/** Whether someone is barred from approving. Anyone may answer their own question. */
export function isRequester({ kind, requester }: RequestSpec, actor: string): boolean {
  const name = requester.trim().toLowerCase().replace(PERSON_PREFIX, '');
  const isSignOff = kind === 'approval' || kind === 'grant';
  return isSignOff && [name, memberActor(name), `key:${name}`].includes(actor);
}

/** Groups and roles count as they are now, and not as they were when it opened. */
export function isAssigned(request: Request, person: Person): boolean {
  const spec = specOf(request);
  const later = (request.escalatedAt && spec.escalate?.to) || [];
  return isAmong(person, [...spec.assignees, ...later], spec);
}

export function mayAnswer(request: Request, person: Person): boolean {
  const spec = specOf(request);
  const isOpenToAll = spec.assignees.length === 0;
  return isOpenToAll ? suffice(person.permissions, spec) : isAssigned(request, person);
}
