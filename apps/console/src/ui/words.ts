import { capitalized } from '@penstock/api';

const WHOLE = new Intl.NumberFormat('en');
const PERCENT = new Intl.NumberFormat('en', { style: 'percent', maximumFractionDigits: 1 });
const THREE_DIGITS = new Intl.NumberFormat('en', {
  maximumSignificantDigits: 3,
  maximumFractionDigits: 2,
  roundingPriority: 'lessPrecision',
});

export const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
  ['ms', 1],
] as const;

export const whole = (count: number | bigint) => WHOLE.format(count);
export const percent = (share: number) => PERCENT.format(share);

export function counted(count: number, thing: string): string {
  return `${whole(count)} ${thing}${count === 1 ? '' : 's'}`;
}

const MOST_NAMED = 10;

/** The first names of a list that can be very long, and how many more there are. */
export function firstFew(names: readonly string[]): string[] {
  const rest = names.length - MOST_NAMED;
  return rest > 1 ? [...names.slice(0, MOST_NAMED), `${whole(rest)} more`] : [...names];
}

export function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, each]) => ms >= each) ?? ['ms', 1];
  return `${THREE_DIGITS.format(ms / size)} ${unit}`;
}

/** `saveAs`, `save_as` and `SAVE-AS` are all "Save as". */
export function spelledOut(name: string): string {
  return capitalized(name.replace(/(?<=[a-z])(?=[A-Z])|[_-]/g, ' ').toLowerCase());
}

let names = new Map<string, string>();

export function learnNames(byActor: Record<string, string>): void {
  names = new Map(Object.entries(byActor));
}

/** The name of a member or a key. One that has none is shown by its address, or by the end of its id. */
export function actorName(actor: string): string {
  const known = names.get(actor);
  if (known) return actor.startsWith('key:') ? `API key "${known}"` : known;
  const [kind = '', name] = actor.split(/:(.*)/s);
  if (kind === 'member' && name) return name;
  if (kind === 'key' && name) return `API key …${name.slice(-8)}`;
  if (kind === 'run') return 'Another run';
  return [capitalized(kind), name].join(' ').trim();
}

/** A run's id starts with its time, so its end is what tells it from its neighbours. */
export function shortId(id: string): string {
  return id.slice(-8);
}

/** What a run was about, as its caller named it. */
export function aboutRun(run: {
  subject?: { type: string; id: string } | null;
  correlationId: string | null;
}): string {
  return run.subject ? `${run.subject.type}:${run.subject.id}` : (run.correlationId ?? '');
}
