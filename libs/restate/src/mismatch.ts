/** The code of the error with which an SDK refuses a journal. */
export const JOURNAL_MISMATCH = 570;

/** Why a worker refuses a journal that the SDK would take. */
export const MOVED_REQUEST =
  'The code cannot replay a request: another now stands in the place of the one that was opened';

/** Their values are names from the code. Any other member's may be a payload. */
const NAMING_MEMBERS = new Set(['name', 'service_name', 'handler_name']);

const LONGEST_NAME = 200;

/** Says what differs in an SDK's mismatch, and leaves out the payloads that it quotes. */
export function differenceIn(message: string): string {
  // The SDK has the two kinds of entry the wrong way round: what it calls recorded is the code's.
  const [, attempted] =
    /previous execution ran and recorded the following: '([^']+)'/.exec(message) ?? [];
  if (attempted) return `the code now comes to "${attempted}" there`;

  const members = [...message.matchAll(/^ {3}(\w+): (.*)$/gm)].map(
    ([, member = '', values = '']) => {
      const [before, now] = values.split(' != ').map((value) => value.slice(0, LONGEST_NAME));
      const what = member.replaceAll('_', ' ');
      return NAMING_MEMBERS.has(member)
        ? `its ${what} was "${before}" and is now "${now}"`
        : `its ${what} differs`;
    },
  );
  return members.join(', and ') || 'the code now waits for something else before it';
}

/**
 * A mismatch's reason for those who may not read the run. Code can build a step's name from its
 * input, so a reason that quotes a name is cut off after the number of the journal entry.
 */
export function withoutNames(reason: string): string {
  return reason.includes('"') ? reason.replace(/[,:"][^]*/, '') : reason;
}
