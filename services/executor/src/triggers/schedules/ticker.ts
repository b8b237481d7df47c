import {
  AGENT_PIPELINE,
  CYCLE_PIPELINE,
  CYCLE_SCHEDULE_PREFIX,
  isUnavailable,
} from '@penstock/api';
import { parseOwnJson } from '@penstock/json';
import {
  NO_TRACE,
  repeat,
  type Database,
  type Loop,
  type ServiceContext,
} from '@penstock/service-kit';
import type { Admission, Draft } from '../../runs/admission/admission';
import type { Backlog } from '../../runs/admission/backlog';
import type { RunStore } from '../../runs/store/run-store';
import type { Catalog } from '../../shared/catalog/catalog';
import type { CompiledSchedule, ScheduleCatalog, Schedules } from './catalog';
import { lastFires, takeFires, type Fire } from './store';

const TICK_MS = 200;
/** A longer gap between two ticks is downtime, as is a tick that meets an outage. */
const LONGEST_GAP_MS = 10_000;

interface TickerDependencies {
  database: Database;
  runStore: RunStore;
  catalog: Catalog;
  schedules: ScheduleCatalog;
  backlog: Backlog;
  admission: Admission;
}

type ScheduledFire = Fire & { schedule: CompiledSchedule };

type NextDue = Map<CompiledSchedule, number>;

/**
 * Fires schedules. Every replica tries each due time, and the one that moves the schedule's row on
 * queues the run in the same transaction. Of the times that passed in downtime, the latest fires.
 */
export class Ticker {
  private readonly nextDue = new WeakMap<Schedules, NextDue>();
  private readonly loop: Loop;
  private lastTickAt = -Infinity;
  private upSince = 0;

  constructor(
    private readonly context: ServiceContext,
    private readonly deps: TickerDependencies,
  ) {
    this.loop = repeat({ task: 'fire schedules', log: context.log, pauseMs: TICK_MS }, () =>
      this.tick(),
    );
  }

  /** There may be schedules now where there were none. */
  nudge(): void {
    this.loop.nudge();
  }

  close(): Promise<void> {
    return this.loop.close();
  }

  private async tick() {
    const now = this.context.clock();
    if (now - this.lastTickAt > LONGEST_GAP_MS) this.upSince = now;
    this.lastTickAt = -Infinity;
    const faults: unknown[] = [];
    const organizations = await this.deps.schedules.organizations();
    for (const organizationId of organizations) {
      await this.fireDue(organizationId, now).catch((error: unknown) => {
        if (isUnavailable(error)) throw error;
        // One organization's fault holds up no other's schedules.
        faults.push(error);
      });
    }
    this.lastTickAt = now;
    if (faults.length > 0) throw faults[0];
    return organizations.length > 0 ? 'later' : 'idle';
  }

  private async fireDue(organizationId: string, now: number): Promise<void> {
    const { runStore, admission, backlog } = this.deps;
    const nextDue = await this.nextDueOf(organizationId);
    const due = [...nextDue].filter(([, time]) => time <= now);
    // With a full queue they wait, as if in downtime.
    if (due.length === 0 || (await backlog.isFull(organizationId))) return;

    const fires = due.map(([schedule, first]) => this.fireOf(schedule, first, now));
    const drafts = new Map<Fire, Draft>();
    for (const fire of fires) {
      const draft = await this.draftOf(organizationId, fire);
      if (draft) drafts.set(fire, draft);
    }
    await runStore.write(async (transaction) => {
      const taken = await takeFires(transaction.sql, organizationId, [...drafts.keys()]);
      await admission.admit(
        transaction,
        taken.flatMap((fire) => drafts.get(fire) ?? []),
      );
    });
    for (const { schedule, dueAt } of fires) {
      nextDue.set(schedule, schedule.timetable.nextAfter(dueAt.getTime()));
    }
  }

  /** `first` is the earliest of the schedule's times that has not fired. */
  private fireOf(schedule: CompiledSchedule, first: number, now: number): ScheduledFire {
    const late = first < Math.max(this.upSince, now - LONGEST_GAP_MS);
    const dueAt = new Date(late ? schedule.timetable.latestUpTo(now, first) : first);
    return { schedule, scheduleId: schedule.id, dueAt, runId: this.deps.admission.newId(), late };
  }

  private async nextDueOf(organizationId: string): Promise<NextDue> {
    const current = await this.deps.schedules.of(organizationId);
    const known = this.nextDue.get(current);
    if (known) return known;

    const last = await this.deps.database.use((sql) => lastFires(sql, organizationId));
    const nextDue: NextDue = new Map();
    for (const schedule of current.schedules.filter(({ active }) => active && !current.braked)) {
      const after = Math.max(schedule.activeSince, last.get(schedule.id)?.dueAt.getTime() ?? 0);
      nextDue.set(schedule, schedule.timetable.nextAfter(after));
    }
    this.nextDue.set(current, nextDue);
    return nextDue;
  }

  /** Gives `undefined` if the pipeline has just been disabled or deleted. */
  private async draftOf(organizationId: string, fire: ScheduledFire) {
    const { id, settings } = fire.schedule;
    const { catalog } = this.deps;
    const isCycle = settings.key.startsWith(CYCLE_SCHEDULE_PREFIX);
    const name = isCycle ? CYCLE_PIPELINE : settings.pipeline;
    const pipeline = await catalog.pipelineNamed({ organizationId }, name);
    if (!pipeline?.enabled) return undefined;
    const isOfRole = settings.pipeline === AGENT_PIPELINE;
    const entity = isOfRole ? settings.key.slice(CYCLE_SCHEDULE_PREFIX.length) : settings.pipeline;
    const at = fire.dueAt.toISOString();
    const draft: Draft = {
      id: fire.runId,
      organizationId,
      organizationName: (await catalog.environment({ organizationId })).organizationName,
      pipeline,
      input: isCycle ? { entity } : parseOwnJson(settings.inputJson),
      cause: `schedule/${id}/${at}`,
      due: { at, late: fire.late },
      subject: null,
      correlationId: null,
      startedBy: `schedule:${settings.key}`,
      trace: NO_TRACE,
      unattended: true,
    };
    return draft;
  }
}
