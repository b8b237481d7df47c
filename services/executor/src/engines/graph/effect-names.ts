import type { Element } from '@penstock/graph';
import { printJson } from '@penstock/json';
import { derivedId } from '@penstock/service-kit';
import type { EffectContext } from '../../runs/store/run';
import type { Handover } from './handover';

/**
 * Names a run's effects by what they do, and not by their nodes, so that the names hold in a replay
 * on a graph that has been edited. `$run.id` and `$now` are left out, since a replay has them anew.
 * The same thing done twice in one context gets two names.
 */
export class EffectNames {
  /** What this run's children must leave out in turn. */
  readonly volatile: string[];
  private readonly counts = new Map<string, number>();

  constructor({ id, startedAt, spec }: Pick<Handover, 'id' | 'startedAt' | 'spec'>) {
    this.volatile = [...spec.effects.volatile, id, startedAt, encodeURIComponent(startedAt)];
  }

  /** `text` says all that the effect does. A replay finds it under either name. */
  next(context: EffectContext, text: string): EffectContext {
    const general = this.general(text);
    const byValue = this.count(context.byValue, general);
    const isOneName = context.byPosition === context.byValue;
    return { byValue, byPosition: isOneName ? byValue : this.count(context.byPosition, general) };
  }

  ofElement(context: EffectContext, { value, index, count }: Element): EffectContext {
    return {
      byValue: this.count(context.byValue, `element ${this.general(printJson(value))}`),
      byPosition: this.count(context.byPosition, `element ${index} of ${count}`),
    };
  }

  /** The same whatever the child's input, since a fix to the parent is likely to change that. */
  ofChild(context: EffectContext, pipeline: string): EffectContext {
    return this.next(context, `child ${pipeline}`);
  }

  private general(text: string): string {
    return this.volatile.reduce((rest, each) => rest.replaceAll(each, '<run>'), text);
  }

  private count(within: string, text: string): string {
    const digest = derivedId(within, text);
    const before = this.counts.get(digest) ?? 0;
    this.counts.set(digest, before + 1);
    return before === 0 ? digest : derivedId(digest, String(before));
  }
}
