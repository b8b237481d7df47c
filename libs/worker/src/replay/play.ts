import type { Journal } from '@penstock/api';
import {
  differenceIn,
  ERROR_CLASS_KEY,
  JOURNAL_MISMATCH,
  MOVED_REQUEST,
  type Definition,
} from '@penstock/restate';
import {
  commandAt,
  endingOf,
  leavesIn,
  replayRequest,
  type Ending,
} from '@penstock/restate/service-protocol';
import { TerminalError, type HooksProvider } from '@restatedev/restate-sdk';
import { createEndpointHandler } from '@restatedev/restate-sdk/fetch';
import { DOUBTFUL_REQUEST } from '../host/wording';
import { undecided, type Verdict } from '../protocol';

const CLEAN: Verdict = { verdict: 'clean', reason: '' };

export type Player = (journal: Journal) => Promise<Verdict>;

/** What one replay's hooks have seen. */
class Watch {
  readonly stepReached = Promise.withResolvers<Verdict>();
  /** Set once the handler has ended: how, in words that quote no payload. */
  end: string | undefined;
}

/** They execute no step that the journal has no result for, and note how the handler ends. */
export const checkHooks: HooksProvider = ({ request }) => {
  const [watch] = request.extraArgs;
  if (!(watch instanceof Watch)) throw new TypeError('A check is being made without its player');
  return {
    interceptor: {
      run() {
        watch.stepReached.resolve(CLEAN);
        return new Promise(() => {});
      },
      async handler(next) {
        try {
          await next();
          watch.end = 'the code now returns before it';
        } catch (error) {
          if (error instanceof TerminalError) watch.end = failureInWords(error);
          throw error;
        }
      },
    },
  };
};

function failureInWords({ metadata }: TerminalError): string {
  return metadata?.[ERROR_CLASS_KEY] === 'invalid_input'
    ? "the run's input no longer fits its handler's schema"
    : 'the code now throws before it';
}

/** Plays journals to a definition in this process. Its steps must be behind `checkHooks`. */
export function playerOf(definition: Definition): Player {
  const handler = createEndpointHandler({ services: [definition], logger: () => {} });
  return async (journal) => {
    const done = new AbortController();
    const request = replayRequest(definition.name, journal, done.signal);
    const watch = new Watch();
    const ending = handler(request, watch).then(async (response) => {
      if (!response.ok) return undecided(`The SDK answered ${response.status}`);
      return verdictOn(journal, endingOf(Buffer.from(await response.arrayBuffer())), watch);
    });
    try {
      return await Promise.race([ending, watch.stepReached.promise]);
    } finally {
      done.abort();
    }
  };
}

function verdictOn(journal: Journal, ending: Ending, { end }: Watch): Verdict {
  if (ending.kind === 'error') {
    if (ending.message.includes(DOUBTFUL_REQUEST)) return undecided(DOUBTFUL_REQUEST);
    if (ending.message.includes(MOVED_REQUEST)) {
      return { verdict: 'mismatch', reason: MOVED_REQUEST };
    }
    if (ending.code !== JOURNAL_MISMATCH) return undecided('Its replay asked to be tried again');
    const entry = entryAt(journal, ending.commandIndex);
    return {
      verdict: 'mismatch',
      reason: `The code cannot replay ${entry}: ${end ?? differenceIn(ending.message)}`,
    };
  }
  if (ending.kind === 'end') {
    if (ending.hasFailed) {
      return undecided('The code now throws at the point that the run has reached');
    }
    return journal.awaitingJson ? undecided('The code now ends where the run waits') : CLEAN;
  }
  const awaited = journal.awaitingJson && leavesIn(journal.awaitingJson);
  // Restate may list some that have come since.
  const isSame = !awaited || ending.awaiting.every((leaf) => awaited.has(leaf));
  return isSame
    ? CLEAN
    : undecided('The code now waits for something other than what the run is waiting for');
}

const KINDS = new Map([
  ['Run', 'step'],
  ['OneWayCall', 'send'],
  ['GetPromise', 'wait for a promise'],
]);

function entryAt(journal: Journal, index: number | undefined): string {
  const entry = commandAt(journal, index);
  if (!entry) return 'its journal';
  const { type } = entry;
  const kind = KINDS.get(type) ?? type.replace(/\B[A-Z]/g, ' $&').toLowerCase();
  return `journal entry ${index}, ${entry.name ? `the ${kind} "${entry.name}"` : `a ${kind}`}`;
}
