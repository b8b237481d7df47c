import { Code } from '@connectrpc/connect';
import { LoadControl, Ticket } from './load-control';

let now;
let control;

beforeEach(() => {
  [now, control] = [0, new LoadControl()];
  vi.spyOn(performance, 'now').mockImplementation(() => now);
});
afterEach(() => vi.restoreAllMocks());

const PRESENT = { signal: () => new AbortController().signal, isAbandoned: () => false };
const enter = (name, { kind = 'member', caller = PRESENT } = {}) =>
  new Ticket(control, { name, kind }, caller);
const enterMany = (name, length, options) => Array.from({ length }, () => enter(name, options));
const refusal = (code) => expect.objectContaining({ code, reason: 'OVERLOADED' });

test.each([
  ['member', Code.ResourceExhausted],
  ['service', Code.Unavailable],
])('a %s may have 2,048 calls waiting, and takes no room from another', (kind, code) => {
  const tickets = enterMany('busy', 2048, { kind });
  expect(() => enter('busy', { kind })).toThrow(refusal(code));
  enter('quiet').close();
  for (const ticket of tickets) ticket.close();
  expect([control.unstarted.heldBy('busy'), control.open.heldBy('busy')]).toEqual([0, 0]);
});

test('a burst may queue, and a queue that is late is kept short', async () => {
  const starting = enterMany('busy', 300).map((ticket) => ticket.start(100));
  expect(control.isFull('busy')).toBe(false);
  now = 250;
  expect(() => enter('busy')).toThrow(refusal(Code.ResourceExhausted));
  await Promise.all(starting);
  expect(control.isFull('busy')).toBe(false);
});

test('a call that has waited too long, or whose caller has gone, is not started', async () => {
  const late = enter('a').start(100);
  now = 5001;
  await expect(late).rejects.toEqual(refusal(Code.ResourceExhausted));
  const abandoned = enter('a', { caller: { ...PRESENT, isAbandoned: () => true } });
  await expect(abandoned.start(100)).rejects.toMatchObject({ code: Code.Canceled });
});
