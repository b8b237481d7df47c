import { setTimeout as sleep } from 'node:timers/promises';
import { repeat, type Database, type Loop, type ServiceContext } from '@penstock/service-kit';
import type { ChannelStore } from '../channels/store';
import type { TelegramAccounts } from './accounts';
import { faultOf, limitIn } from './errors';
import type { AccountLimits } from './limits';
import { askSpamBot } from './spambot';

const WHILE_LIMITED_MS = 500;
/** A replica hears at once of a limit that it records. This finds one that another has left. */
const WHILE_UNLIMITED_MS = 60_000;

interface LimitChecksDependencies {
  database: Database;
  channels: ChannelStore;
  accounts: TelegramAccounts;
  limits: AccountLimits;
}

/** Asks @SpamBot about each limited account from time to time, and lifts the limit when it says so. */
export function startLimitChecks({ log }: ServiceContext, deps: LimitChecksDependencies): Loop {
  const { database, channels, accounts, limits } = deps;

  /** A check that fails leaves the limit as it is, until the next one. */
  async function check(channelId: string): Promise<void> {
    const channel = (await limits.claimCheck(channelId)) && (await channels.open(channelId));
    if (!channel) return;
    const about = { organizationId: channel.organizationId, channel: channel.name };
    try {
      const verdict = await accounts.use(channel, askSpamBot);
      if (verdict.kind === 'free') return await limits.lift(channelId);
      if (verdict.kind === 'limited') return await limits.confirm(channelId, verdict.until);
      log.warn(about, "Could not understand @SpamBot's answer, so the account stays limited");
      await limits.noteCheck(channelId);
    } catch (error) {
      log.warn({ ...about, cause: faultOf(error).message }, 'Could not ask @SpamBot');
      const waitMs = limitIn(error)?.waitMs;
      if (waitMs) await limits.delayCheck(channelId, waitMs);
    }
  }

  /** Says whether any account is limited. */
  async function checkDue(): Promise<boolean> {
    const limited = await limits.list(accounts.holder);
    await Promise.all(
      limited.filter(({ isDue }) => isDue).map(({ channelId }) => check(channelId)),
    );
    return limited.length > 0;
  }

  const pauses = { pauseMs: WHILE_UNLIMITED_MS, retryMs: WHILE_LIMITED_MS };
  const loop = repeat({ task: 'check limited accounts', log, ...pauses }, async (closing) => {
    if (database.isOpen && !(await checkDue())) return 'later';
    await sleep(WHILE_LIMITED_MS, undefined, { signal: closing });
    return 'now';
  });
  limits.onRecorded = () => loop.wake();
  return loop;
}
