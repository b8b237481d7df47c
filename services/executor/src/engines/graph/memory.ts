import { derivedId, type Redactor } from '@penstock/service-kit';
import type { EffectStore } from '../../runs/store/effect-store';
import type { EffectContext, EffectSpec } from '../../runs/store/run';

/** What is stored of an effect for a later replay. */
export interface Memo<T = unknown> {
  /** The name that it had when it was first tried. Its idempotency key is made from this. */
  anchor: string;
  /** Set if it succeeded. */
  value?: T | undefined;
  /** The base URL of its connection, if it had one. */
  base?: string | undefined;
}

/** The effects that earlier runs of a lineage did, and those that this one leaves to later ones. */
export class Memory {
  private readonly unsaved = new Map<string, Memo>();

  constructor(
    private readonly store: EffectStore,
    private readonly spec: EffectSpec,
    private readonly redactor: Redactor | undefined,
  ) {}

  /** For an effect that no run has tried, this has only an anchor. */
  async recall<T>({ byValue, byPosition }: EffectContext): Promise<Memo<T>> {
    const { lineage, recalls } = this.spec;
    for (const name of recalls ? new Set([byValue, byPosition]) : []) {
      const memo = await this.store.recall<Memo<T>>(lineage, name, this.redactor);
      if (memo) return memo;
    }
    return { anchor: byValue };
  }

  note({ byValue, byPosition }: EffectContext, memo: Memo): void {
    if (this.spec.keeps) this.unsaved.set(byValue, memo).set(byPosition, memo);
  }

  /** Has a replay do this effect again, under a new key. */
  noteUndone(names: EffectContext, runId: string): void {
    this.note(names, { anchor: derivedId(runId, `undone ${names.byValue}`) });
  }

  /** Stores what has been noted since the last time. */
  async save(): Promise<void> {
    const saving = [...this.unsaved];
    if (saving.length === 0) return;
    await this.store.keep(this.spec.lineage, saving, this.redactor);
    for (const [name] of saving) this.unsaved.delete(name);
  }
}
