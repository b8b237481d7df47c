import { checkChannel } from './check';

test.each([
  ['https://penstock.example.com', 'webhook'],
  ['https://penstock.example.com:8443', 'webhook'],
  ['https://penstock.example.com:7400', 'polling'],
  ['http://penstock.example.com', 'polling'],
  ['https://localhost', 'polling'],
  ['https://penstock.localhost', 'polling'],
  ['https://192.168.1.20', 'polling'],
  ['https://[::1]', 'polling'],
])('at %s, a Telegram bot receives by %s', (publicUrl, receive) => {
  const channel = { name: 'bot', kind: 'telegram', url: '', from: '', receive: '' };
  const request = { channel, secret: '1:a', signingSecret: '', refreshToken: '' };
  expect(checkChannel(request, publicUrl).receive).toBe(receive);
});
