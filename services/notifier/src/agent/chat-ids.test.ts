import { bareIds, unmatchable } from './chat-ids';

const place = (chat, thread = '', bot = '') => ({ chat, thread, bot });

test.each([
  [place('tg:chat:-100123'), place('-100123')],
  [place('tg:chat:-100123:topic:7'), place('-100123', '7')],
  [place('tg:-100123', 'tg:thread:7', 'tg:bot:42'), place('-100123', '7', '42')],
  [place('telegram:support/-100123'), place('-100123', '', 'support')],
  [place('slack:C0123456789'), place('C0123456789')],
  [place('slack:channel:C1:thread:1700000000.000100'), place('C1', '1700000000.000100')],
  [place('C1', '1700000000.0001'), place('C1', '1700000000.000100')],
  [place('-100123', '7', 'support'), place('-100123', '7', 'support')],
])('%j is stored as %j', (given, stored) => {
  expect(bareIds(given)).toEqual(stored);
  expect(unmatchable(stored)).toBeUndefined();
});

test.each([
  [place('slack:#ops'), 'chat'],
  [place('@news'), 'chat'],
  [place('discord:1'), 'chat'],
  [place('D0123456789'), 'chat'],
  [place('-100123', 'general'), 'thread'],
])('no message could match %j', (given, field) => {
  expect(unmatchable(bareIds(given))?.[0]).toBe(field);
});
