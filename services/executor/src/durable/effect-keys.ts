import { derivedId } from '@penstock/service-kit';
import type { Handover } from '../dispatch/handover';

export interface EffectKey {
  /** The same for an effect that is the same to the letter. It is a request's `Idempotency-Key`. */
  exact: string;
  /** The same also if it differs only in `$run.id` and `$now`, which a replay has anew. */
  loose: string;
}

/**
 * Names a run's effects by what they do, and not by their nodes, so that the names hold in a replay
 * on a graph that has been edited. The same effect done twice gets two names.
 */
export class EffectKeys {
  private readonly counts = new Map<string, number>();

  constructor(private readonly run: Pick<Handover, 'id' | 'startedAt' | 'facts'>) {}

  /** `text` says all that the effect does. */
  next(text: string): EffectKey {
    const { id, startedAt, facts } = this.run;
    const general = text
      .replaceAll(id, '$$run.id')
      .replaceAll(startedAt, '$$now')
      .replaceAll(encodeURIComponent(startedAt), '$$now');
    const exact = this.count(derivedId(facts.effects.scope, text));
    const loose = general === text ? exact : this.count(derivedId(facts.effects.scope, general));
    return { exact, loose };
  }

  private count(digest: string): string {
    const before = this.counts.get(digest) ?? 0;
    this.counts.set(digest, before + 1);
    return before === 0 ? digest : derivedId(digest, String(before));
  }
}
