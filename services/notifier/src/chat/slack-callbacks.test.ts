import { callbackIn } from './slack-callbacks';

const textOf = (text, more) =>
  callbackIn(
    JSON.stringify({
      type: 'event_callback',
      event: { type: 'message', channel: 'C1', user: 'U1', text, ...more },
    }),
  )?.event.text;

test.each([
  ['<https://a.example/x>', 'https://a.example/x'],
  ['<http://a.example|a.example>', 'a.example'],
  ['<mailto:a@b.example|a@b.example>', 'a@b.example'],
  [
    '<https://a.example/long?a=1&amp;b=2|https://a.example/lo[…]=2>',
    'https://a.example/long?a=1&b=2',
  ],
  ['See <https://a.example/x|this>', 'See this (https://a.example/x)'],
])('%s was typed as %s', (sent, typed) => expect(textOf(sent)).toBe(typed));

test('the text beside a file counts, and a file alone does not', () => {
  const shared = { subtype: 'file_share' };
  expect([textOf('Here', shared), textOf('', shared)]).toEqual(['Here', undefined]);
});
