import type { AgentCaller } from '@penstock/api';
import { failure } from '@penstock/sdk/delegation';
import type { ApprovalOptions } from 'penstock/sdk';
import type { Grant } from '../settings';

/** Within the longest message of a request. */
const LONGEST_SHOWN = 19_000;

/** A provider's answer has been read with doubles, so a long id may have lost its last digits. */
export function checkedArguments(args: unknown): object {
  if (typeof args !== 'object' || args === null || Array.isArray(args)) {
    throw failure('invalid_input', 'The arguments must be one JSON object');
  }
  const name = roundedMemberOf(args);
  if (name === undefined) return args;
  throw failure('invalid_input', `${name} has too many digits for a number. Give it as a string`);
}

/** The name of the first integer in it, at any depth, that a double may have rounded. */
export function roundedMemberOf(whole: object): string | undefined {
  let found: string | undefined;
  JSON.stringify(whole, (name, value) => {
    if (Number.isInteger(value) && !Number.isSafeInteger(value)) found ??= name;
    return value;
  });
  return found;
}

/** A person sees every argument whole, with any character that would not show written out. */
export function approvalFor(
  { name, args, caller }: { name: string; args: unknown; caller: AgentCaller },
  { assignees }: Grant,
): ApprovalOptions & { commentsOnly: true } {
  const shown = JSON.stringify(args, null, 2).replace(
    /\p{Cf}/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
  if (shown.length > LONGEST_SHOWN) {
    throw failure('invalid_input', 'The arguments are too long for a person to approve');
  }
  const title = `May ${caller.scenario} call ${name}?`;
  return { title, message: shown, assignees, commentsOnly: true };
}
