import type { Json } from '@penstock/json';
import { unknownName } from '@penstock/validation';
import { Temporal } from 'temporal-polyfill';
import { SyntaxFault } from '../paths/parse';
import { invalidValue } from '../runtime/step-error';
import { describe } from '../values/describe';
import { asDay, asInstant, dateOfDay } from '../values/instants';
import {
  argumentOf,
  listArgument,
  parsedArgument,
  required,
  wholeArgument,
  type Argument,
  type FormulaFunction,
  type Read,
} from './arguments';

/** What a run pays for reading or writing a date, and for a call into Temporal. */
const WORK = { date: 20, temporal: 150 };

/** More days than there are between any two years of four digits. */
const MOST_DAYS = 4_000_000;

/** 1 January 1970 was a Thursday. Monday is 1. */
const weekdayOf = (day: number) => ((((day + 3) % 7) + 7) % 7) + 1;

function requiredDay(value: Json | undefined, name: string): number {
  if (typeof value === 'string' && value.length > 10 && asInstant(value)) {
    throw invalidValue(
      `${name} is ${describe(value)}, an instant and not a date. Say which zone's day is meant, with date(${name}, zone)`,
    );
  }
  return required(value, name, 'a date such as 2027-03-01', asDay);
}

/** A date, as the number of days since 1970. */
function dayArgument({ name, read }: Argument): Read<number> {
  return (scope) => requiredDay(read(scope), name);
}

/** A bare date is refused, since its midnight in UTC is the day before in half the world. */
const instantArgument = argumentOf('an instant such as 2027-03-01T12:00:00Z', (value) => {
  const instant = asDay(value) === undefined ? asInstant(value) : undefined;
  if (!instant) return undefined;
  const nanoseconds = BigInt(instant.fraction.slice(0, 9).padEnd(9, '0'));
  return new Temporal.Instant(BigInt(instant.wholeSecondMs) * 1_000_000n + nanoseconds);
});

/** Gives `undefined` where Temporal refuses its arguments. */
function unlessOutOfRange<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Nothing else in a graph could read a year with more digits. */
function withinYears(print: () => string): string {
  const text = unlessOutOfRange(print);
  if (text !== undefined && /^\d{4}-/.test(text)) return text;
  throw invalidValue('A date would lie outside the years 0000 to 9999');
}

function parseZone(name: string): string {
  // Temporal would also take the zone from a whole instant.
  const zone = /^\d/.test(name)
    ? undefined
    : unlessOutOfRange(() => new Temporal.ZonedDateTime(0n, name));
  if (zone) return zone.timeZoneId;
  throw new SyntaxFault(unknownName('time zone', name, Intl.supportedValuesOf('timeZone')));
}

function parseDuration(text: string): Temporal.Duration {
  const duration = unlessOutOfRange(() => Temporal.Duration.from(text));
  if (duration) return duration;
  throw new SyntaxFault('This is not an ISO 8601 duration, such as PT2H or P3D.');
}

function inZone(print: (time: Temporal.ZonedDateTime) => string): FormulaFunction {
  return {
    arity: [2, 2],
    work: WORK.temporal,
    compile(instant, zone) {
      const [readInstant, readZone] = [instantArgument(instant), parsedArgument(zone, parseZone)];
      return (scope) => print(readInstant(scope).toZonedDateTimeISO(readZone(scope)));
    },
  };
}

function adding(work: number, add: (day: number, count: number) => string): FormulaFunction {
  return {
    arity: [2, 2],
    work,
    compile(date, count) {
      const [readDay, readCount] = [dayArgument(date), wholeArgument(count, -MOST_DAYS, MOST_DAYS)];
      return (scope) => withinYears(() => add(readDay(scope), readCount(scope)));
    },
  };
}

const addBusinessDays: FormulaFunction = {
  arity: [2, 3],
  work: 2 * WORK.date,
  compile(date, count, holidays?: Argument) {
    const [readDay, readCount] = [dayArgument(date), wholeArgument(count, -MOST_DAYS, MOST_DAYS)];
    const readHolidays = holidays && listArgument(holidays);
    return (scope) => {
      let day = readDay(scope);
      const [wanted, dates] = [readCount(scope), readHolidays?.(scope) ?? []];
      scope.run.work.spend(Math.abs(wanted) + WORK.date * dates.length);
      const closed = new Set(
        dates.map((each, index) => requiredDay(each, `${holidays?.name}[${index}]`)),
      );
      for (let left = Math.abs(wanted); left > 0;) {
        day += Math.sign(wanted);
        if (weekdayOf(day) <= 5 && !closed.has(day)) left--;
      }
      return withinYears(() => dateOfDay(day));
    };
  },
};

export const TIME_FUNCTIONS: Record<string, FormulaFunction> = {
  date: inZone((time) => withinYears(() => time.toPlainDate().toString())),
  time: inZone((time) => time.toPlainTime().toString({ smallestUnit: 'second' })),
  addDays: adding(2 * WORK.date, (day, days) => dateOfDay(day + days)),
  addMonths: adding(WORK.temporal, (day, months) =>
    Temporal.PlainDate.from(dateOfDay(day)).add({ months }).toString(),
  ),
  addBusinessDays,

  weekday: {
    arity: [1, 1],
    work: WORK.date,
    compile(date) {
      const read = dayArgument(date);
      return (scope) => weekdayOf(read(scope));
    },
  },

  daysBetween: {
    arity: [2, 2],
    work: 2 * WORK.date,
    compile(from, to) {
      const [readFrom, readTo] = [dayArgument(from), dayArgument(to)];
      return (scope) => 0 - readFrom(scope) + readTo(scope);
    },
  },

  addDuration: {
    arity: [2, 2],
    work: WORK.temporal,
    compile(instant, duration) {
      const readInstant = instantArgument(instant);
      const readDuration = parsedArgument(duration, parseDuration);
      return (scope) => {
        const [start, span] = [readInstant(scope).toZonedDateTimeISO('UTC'), readDuration(scope)];
        return withinYears(() => start.add(span).toInstant().toString());
      };
    },
  },
};
