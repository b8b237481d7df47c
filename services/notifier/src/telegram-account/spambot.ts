import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from './connection';
import { latestMessages, sentId } from './history';
import { peerOf } from './peers';
import { randomIdFor } from './sending';

export type Verdict =
  { kind: 'free' } | { kind: 'limited'; until: Date | undefined } | { kind: 'unclear' };

/** How long to wait before each look for the answer. */
const PAUSES_MS = [500, 1000, 2000, 4000];

// @SpamBot answers in prose, and in the account's language. These know its English and Russian.
const FREE =
  /no limits are currently applied|free as a bird|свободен от каких-либо ограничений|не (?:применен|наложен)[ыо] никаки[ех] ограничени/i;
const LIMITED = /\blimited\b|anti-spam|\bblocked\b|ограничен|заблокирован|антиспам/i;
/** Such as "29 Oct 2026, 11:44 UTC". */
const DATE = /\b(\d{1,2} [A-Z][a-z]{2,8} \d{4}),? (\d{1,2}:\d\d) UTC/;

export function verdictIn(answer: string): Verdict {
  if (FREE.test(answer)) return { kind: 'free' };
  if (!LIMITED.test(answer)) return { kind: 'unclear' };
  const [, day, time] = DATE.exec(answer) ?? [];
  const until = day ? Date.parse(`${day} ${time} UTC`) : NaN;
  return { kind: 'limited', until: Number.isNaN(until) ? undefined : new Date(until) };
}

/** Asks whether the account is limited. Only what comes after the question counts as its answer. */
export async function askSpamBot(connection: Connection): Promise<Verdict> {
  const peer = await peerOf(connection, '@SpamBot');
  const randomId = randomIdFor(connection, randomUUID());
  const questionId = sentId(
    await connection.client.call({ _: 'messages.sendMessage', peer, message: '/start', randomId }),
  );
  for (const pauseMs of questionId ? PAUSES_MS : []) {
    await sleep(pauseMs);
    const answers = (await latestMessages(connection, peer, questionId)).filter(({ out }) => !out);
    if (answers.length > 0) return verdictIn(answers.map(({ message }) => message).join('\n'));
  }
  throw new Error('@SpamBot did not answer');
}
