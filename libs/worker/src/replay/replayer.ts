import type { Journal, WorkerSettings } from '@penstock/api';
import { knownGood } from '@penstock/restate';
import { messageOf } from '@penstock/sdk/errors';
import { instrument } from '../host/instrument';
import type { Hosted } from '../host/modules';
import { organizationIn, type Organization } from '../host/organization';
import { undecided, type Verdict } from '../protocol';
import { checkHooks, playerOf, type Player } from './play';

/** Replays journals against the code that this process has loaded. */
export class Replayer {
  private readonly players = new Map<string, Player>();

  /** `null` stands for the known-good handler, whose steps are harmless. */
  async check(
    pipeline: Hosted | null | undefined,
    journal: Journal,
    settings: WorkerSettings,
  ): Promise<Verdict> {
    try {
      if (pipeline === null) return await playerOf(knownGood)(journal);
      if (!pipeline) return undecided('Its pipeline is not loaded');
      const reason = differenceInShape(pipeline, journal);
      if (reason) return { verdict: 'mismatch', reason };
      return await this.playerFor(pipeline, organizationIn(settings))(journal);
    } catch (error) {
      return undecided(messageOf(error));
    }
  }

  private playerFor(pipeline: Hosted, organization: Organization): Player {
    const key = `${organization.id} ${Boolean(organization.dataKey)} ${pipeline.file} ${pipeline.name}`;
    const source = { organization, liveOf: () => undefined, hooks: [checkHooks] };
    const player = this.players.get(key) ?? playerOf(instrument(pipeline, source));
    this.players.set(key, player);
    return player;
  }
}

function differenceInShape({ kind, handlers }: Hosted, journal: Journal): string | undefined {
  const start = 'The code cannot replay journal entry 0, its input';
  if (kind !== journal.kind) return `${start}: the ${journal.kind} is now a ${kind}`;
  const hasHandler = handlers.some(({ name }) => name === journal.handler);
  return hasHandler ? undefined : `${start}: the handler "${journal.handler}" is gone`;
}
