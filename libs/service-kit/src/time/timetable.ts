import { Cron } from 'croner';

const MINUTE_MS = 60_000;

/**
 * The instants at which a cron expression is due in a time zone, in milliseconds since 1970. A
 * local time that clocks skip is due at the jump. One that they repeat is due once, unless the
 * expression has a `*` or a step in its time of day, and so runs at intervals.
 */
export class Timetable {
  private readonly cron: Cron;
  private readonly offsets: Intl.DateTimeFormat;

  /** Throws on an expression or a zone that it cannot read. */
  constructor(
    private readonly expression: string,
    timezone: string,
  ) {
    this.offsets = new Intl.DateTimeFormat('en', {
      timeZone: timezone,
      timeZoneName: 'longOffset',
    });
    this.cron = new Cron(expression, {
      timezone,
      mode: '5-or-6-parts',
      fixedTimeRule: 'no-wildcard',
    });
  }

  /** `Infinity` if it is never due again. */
  nextAfter(time: number): number {
    const next = this.cron.nextRun(new Date(time))?.getTime();
    if (next === undefined) return Infinity;
    return this.offsetAt(next) > this.offsetAt(time) ? this.withSkipped(time, next) : next;
  }

  /** The latest due time that is no later than `time`, given one that is known. */
  latestUpTo(time: number, known: number): number {
    const [recent] = this.cron.previousRuns(1, new Date(time));
    let latest = Math.max(known, recent?.getTime() ?? known);
    for (let next = this.nextAfter(latest); next <= time; next = this.nextAfter(next)) {
      latest = next;
    }
    return latest;
  }

  /** Croner passes over a skipped time if the expression runs at intervals. */
  private withSkipped(time: number, next: number): number {
    const utcOffset = this.offsetAt(time);
    let [before, jump] = [time, next];
    while (jump - before > 1) {
      const middle = Math.floor((before + jump) / 2);
      if (this.offsetAt(middle) === utcOffset) before = middle;
      else jump = middle;
    }
    const unjumped = new Cron(this.expression, { utcOffset }).nextRun(new Date(before));
    const gapEnd = jump + (this.offsetAt(jump) - utcOffset) * MINUTE_MS;
    return unjumped && unjumped.getTime() < gapEnd ? jump : next;
  }

  /** In minutes east of UTC. */
  private offsetAt(time: number): number {
    const [, sign, hours, minutes] = /([+-])(\d\d):(\d\d)/.exec(this.offsets.format(time)) ?? [];
    return sign ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) : 0;
  }
}
