import { chain, interpret, nodes } from '@penstock/test-harness';

const ERP = 'https://erp.example';
const send = (url, input, config = {}) => interpret(chain(nodes.request(url, config)), input);

test.each([
  ['/?id={{ids}}', ['a', 'b'], '/?id=a&id=b'],
  ['/?x=1&id[]={{ids}}&y=2', ['a&b', 7, true], '/?x=1&id[]=a%26b&id[]=7&id[]=true&y=2'],
  ['/?{{name}}={{ids}}#top', ['a', 'b'], '/?k%3D=a&k%3D=b#top'],
  ['/?id={{ids}}', [], '/'],
  ['/?id={{ids}}&y=2&again={{ids}}&z=3', [], '/?y=2&z=3'],
])('%s with %j is %s', async (path, ids, sent) => {
  expect((await send(ERP + path, { ids, name: 'k=' })).requests[0].url).toBe(ERP + sent);
});

test.each([
  ['/orders/{{ids}}', ['a']],
  ['/orders/a&id={{ids}}', ['a']],
  ['/?id=x{{ids}}', ['a']],
  ['/?id={{ids}}x', ['a']],
  ['/?{{ids}}=1', ['a']],
  ['/?a=1#id={{ids}}', ['a']],
  ['/?id={{ids}}', { a: 1 }],
  ['/?id={{ids}}', [['a']]],
  ['/?id={{ids}}', [{ a: 1 }]],
  ['/?id={{ids}}', ['a', null]],
])('%s with %j fails the step', async (path, ids) => {
  expect(await send(ERP + path, { ids })).toMatchObject({
    errorClass: 'invalid_value',
    reasons: [expect.stringContaining('ids')],
    requests: [],
  });
});

test('a whole URL from the data needs a connection, and is not encoded', async () => {
  const next = `${ERP}/orders?page=2&after=a%2Fb`;
  const follow = (link) => send('{{next}}', { next: link }, { connection: 'erp' });
  expect((await follow(next)).requests).toMatchObject([{ url: next, isLink: true }]);
  expect((await follow('')).errorClass).toBe('invalid_value');
  expect((await follow([next])).errorClass).toBe('invalid_value');
  expect((await follow(null)).errorClass).toBe('missing_value');
  await expect(send('{{next}}', { next })).rejects.toThrow('must start with http://');
});

test('a run of the first edition encodes any value as text', async () => {
  const definition = chain(
    nodes.request(`${ERP}/{{ids}}?id={{ids}}`),
    nodes.request('{{next}}', { connection: 'erp' }, 'follow'),
  );
  const { requests } = await interpret(definition, { ids: [1], next: 'a/b' }, { edition: 1 });
  expect(requests.map(({ url }) => url)).toEqual([`${ERP}/%5B1%5D?id=%5B1%5D`, 'a%2Fb']);
});
