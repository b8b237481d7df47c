import { messageOf, withCauses } from './errors';

const coded = (message, code) => Object.assign(new Error(message), { code });
const failed = (cause) => new Error('fetch failed', { cause });
const circle = new Error('A');
circle.cause = new Error('B', { cause: circle });

test.each([
  [
    failed(coded('other side closed', 'UND_ERR_SOCKET')),
    'fetch failed: other side closed (UND_ERR_SOCKET)',
  ],
  [
    failed(
      new AggregateError([coded('connect ECONNREFUSED ::1:1', 'ECONNREFUSED'), new Error('Late')]),
    ),
    'fetch failed: connect ECONNREFUSED ::1:1: Late',
  ],
  [new Error('Not paid', { cause: failed('no route') }), 'Not paid: fetch failed: no route'],
  [new Error('Not paid: Declined', { cause: new Error('Declined') }), 'Not paid: Declined'],
  [failed({ headers: { authorization: 'Bearer secret' } }), 'fetch failed'],
  [circle, 'A: B'],
  [new RangeError(''), 'RangeError'],
  ['Text', 'Text'],
])('the message of %s is "%s"', (error, message) => {
  expect(messageOf(error)).toBe(message);
});

test('an error that is thrown again gets its causes once', () => {
  const error = failed(coded('other side closed', 'UND_ERR_SOCKET'));
  expect(withCauses(withCauses(error))).toBe(error);
  expect(error.message).toBe('fetch failed: other side closed (UND_ERR_SOCKET)');
});
