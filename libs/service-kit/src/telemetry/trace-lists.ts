import type { TraceState } from '@opentelemetry/api';

// The `tracestate` and `baggage` headers, as W3C Trace Context level 2 and W3C Baggage define them.
// OpenTelemetry's own parsers follow level 1, and rewrite the members that they pass on.

const TRACESTATE_MEMBER =
  /^[a-z\d][a-z\d_*/@-]{0,255}=[\x20-\x2b\x2d-\x3c\x3e-\x7e]{0,255}[\x21-\x2b\x2d-\x3c\x3e-\x7e]$/;
const MOST_TRACESTATE_MEMBERS = 32;
/** With the baggage, this stays within the 16 KiB of headers that Node accepts. */
const LONGEST_TRACESTATE = 4096;
/** When a `tracestate` is too long, members longer than this are the first to go. */
const LONG_TRACESTATE_MEMBER = 128;

const BAGGAGE_KEY = /^[\w!#$%&'*+.^`|~-]+$/;
const BAGGAGE_VALUE = /^[\x21\x23-\x2b\x2d-\x3a\x3c-\x5b\x5d-\x7e]*$/;
const MOST_BAGGAGE_MEMBERS = 180;
const LONGEST_BAGGAGE = 8192;

/** One invalid member, or more than 32, makes the whole header invalid. */
export function parseTracestate(header: string): TraceState | undefined {
  const members = membersOf(header);
  const isValid =
    members.length <= MOST_TRACESTATE_MEMBERS &&
    members.every((member) => TRACESTATE_MEMBER.test(member));
  if (!isValid || members.length === 0) return undefined;

  while (members.join().length > LONGEST_TRACESTATE) {
    // If no member is long, the index is -1, which takes the last.
    members.splice(
      members.findLastIndex(({ length }) => length > LONG_TRACESTATE_MEMBER),
      1,
    );
  }
  return traceStateOf(members);
}

function traceStateOf(members: string[]): TraceState {
  const without = (key: string) => members.filter((member) => !member.startsWith(`${key}=`));
  return {
    get: (key) => members.find((member) => member.startsWith(`${key}=`))?.slice(key.length + 1),
    set: (key, value) => traceStateOf([`${key}=${value}`, ...without(key)]),
    unset: (key) => traceStateOf(without(key)),
    serialize: () => members.join(),
  };
}

/** The valid members that fit within the limits, each as it was written. Empty if there is none. */
export function parseBaggage(header: string): string {
  const kept: string[] = [];
  let length = -1;
  for (const member of membersOf(header).filter(isBaggageMember)) {
    if (length + 1 + member.length > LONGEST_BAGGAGE) continue;
    length += 1 + member.length;
    if (kept.push(member) === MOST_BAGGAGE_MEMBERS) break;
  }
  return kept.join();
}

/** A member is `key=value`, and then any properties, each `;key` or `;key=value`. */
function isBaggageMember(member: string): boolean {
  return member.split(';').every((pair, index) => {
    const [key = '', ...value] = pair.split('=');
    return (
      (index > 0 || value.length > 0) &&
      BAGGAGE_KEY.test(trimBlanks(key)) &&
      BAGGAGE_VALUE.test(trimBlanks(value.join('=')))
    );
  });
}

function membersOf(header: string): string[] {
  return header.split(',').map(trimBlanks).filter(Boolean);
}

/** Unlike `trim`, this leaves a no-break space, which no header may hold. */
function trimBlanks(text: string): string {
  return /[^ \t](?:.*[^ \t])?/s.exec(text)?.[0] ?? '';
}
