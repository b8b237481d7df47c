import { chain, interpret, nodes } from '@penstock/test-harness';

const variables = {
  ERP: 'https://erp.example/v1',
  BARE: 'https://erp.example',
  FILE: 'file:///etc',
};

const send = (url, config, input, options = {}) =>
  interpret(chain(nodes.request(url, config)), input, { variables, ...options });

test.each([
  [
    'https://erp.example/orders/{{id}}',
    'a/../b?c#d',
    'https://erp.example/orders/a%2F..%2Fb%3Fc%23d',
  ],
  ['https://erp.example/?q={{id}}', 'a&admin=1 é', 'https://erp.example/?q=a%26admin%3D1%20%C3%A9'],
  ['https://erp.example/?q={{id}}', '..', 'https://erp.example/?q=..'],
  ['{{vars.ERP}}/orders/{{id}}', 7, 'https://erp.example/v1/orders/7'],
])('%s with %j stays data', async (url, id, sent) => {
  expect((await send(url, {}, { id })).requests[0].url).toBe(sent);
});

test.each([
  ['https://erp.example/orders/{{id}}/lines', '..'],
  ['https://erp.example/orders/.{{id}}', '.'],
  ['https://erp.example/orders/{{id}}', '\ud800'],
  ['{{vars.BARE}}{{id}}', '.evil.example'],
  ['{{vars.FILE}}/{{id}}', 'passwd'],
])('%s with %j is not sent', async (url, id) => {
  expect(await send(url, {}, { id })).toMatchObject({ errorClass: 'invalid_value', requests: [] });
});

test('a line break in a header, or a missing value, fails the step', async () => {
  const config = { headers: { 'X-Note': '{{note}}' } };
  const failureOn = async (input) => (await send('https://erp.example', config, input)).errorClass;
  expect(await failureOn({ note: 'a\r\nX-Admin: 1' })).toBe('invalid_value');
  expect(await failureOn({})).toBe('missing_value');
});

test.each([
  [
    'json',
    { id: '{{id}}', note: 'say {{note}}', all: ['{{tags}}', '{{none}}'] },
    '{"id":9007199254740993,"note":"say \\"a\\"&b","all":[["x","y"],null]}',
    'application/json',
  ],
  [
    'form',
    { note: '{{note}}', tag: '{{tags}}' },
    'note=%22a%22%26b&tag=x&tag=y',
    'application/x-www-form-urlencoded',
  ],
  ['text', '{{note}} {{id}}', '"a"&b 9007199254740993', 'text/plain; charset=utf-8'],
])('a %s body', async (bodyType, body, sent, contentType) => {
  const input = '{"id":9007199254740993,"note":"\\"a\\"&b","tags":["x","y"],"none":null}';
  const { requests } = await send('https://erp.example', { method: 'POST', bodyType, body }, input);
  expect(requests[0]).toMatchObject({ body: sent, headers: { 'content-type': contentType } });
});

test('a secret is sent and not recorded, and data cannot ask for one', async () => {
  const url = 'https://erp.example/?key={{secrets.KEY}}&note={{note}}';
  const run = await send(url, {}, { note: '{{secrets.KEY}}' }, { secrets: { KEY: 'hunter2' } });
  expect(run.requests[0].url).toBe('https://erp.example/?key=hunter2&note=%7B%7Bsecrets.KEY%7D%7D');
  expect(JSON.stringify(run.steps)).not.toContain('hunter2');
});

test('a reply that is not 2xx is saved only if the run goes on', async () => {
  const reply = { status: 404, headers: {}, body: 'No such order' };
  const runWith = (onError) =>
    interpret(
      chain({ ...nodes.request('https://erp.example'), onError }),
      {},
      { answer: () => reply },
    );

  expect((await runWith('continue')).output).toEqual({ reply });
  const aborted = await runWith('abort');
  expect(aborted).toMatchObject({
    errorClass: 'http',
    reasons: ['GET https://erp.example answered 404'],
  });
  expect(aborted.output).toEqual({});
  expect(aborted.steps[0].output).toEqual(reply);
});
