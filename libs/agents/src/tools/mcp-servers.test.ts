import { categoryOf } from '@penstock/sdk/delegation';
import { startFakeServer } from '@penstock/test-harness';
import { RetryableError } from '@restatedev/restate-sdk';
import { McpServers } from './mcp-servers';

const LONG = 'a'.repeat(70);
const saying = (text) => ({ content: [{ type: 'text', text }] });

/** Each tool's result, as its server writes it. */
const RESULTS = {
  'get.user': saying('With a dot'),
  get_user: saying('Without'),
  'list/users': saying('All'),
  [`${LONG}1`]: saying('First'),
  [`${LONG}2`]: saying('Second'),
  order: { ...saying('{"id": 9007199254740993123}'), structuredContent: { id: 2 ** 63 } },
  bare: { content: [], structuredContent: { id: 2 ** 63 } },
  page: {
    content: [
      { type: 'resource', resource: { uri: 'wiki://a', text: 'Its text' } },
      { type: 'resource_link', uri: 'wiki://b', name: 'b' },
      { type: 'image', data: 'AA==', mimeType: 'image/png' },
    ],
  },
  mute: { content: [], isError: true },
};

const inputSchema = { type: 'object', properties: { id: { type: 'string' } } };
const outputSchema = { type: 'object', properties: { id: { $ref: '#/$defs/Missing' } } };
let isBusy = false;
let session = 'first';
let calls = 0;
let server;

function resultOf({ method, params }) {
  if (method === 'tools/list') {
    return { tools: Object.keys(RESULTS).map((name) => ({ name, inputSchema, outputSchema })) };
  }
  if (method === 'initialize') {
    const serverInfo = { name: 'wiki', version: '1' };
    return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
  }
  calls++;
  return RESULTS[params.name];
}

beforeAll(async () => {
  server = await startFakeServer(({ url, headers, body }) => {
    if (url === '/locked') return { status: 401 };
    if (url === '/away') return { status: 503 };
    if (isBusy) return { status: 429 };
    if (!body) return { status: 405 };
    const { id, ...request } = JSON.parse(body);
    if (id === undefined) return { status: 202 };
    if (request.method !== 'initialize' && headers['mcp-session-id'] !== session) {
      return { status: 404 };
    }
    return {
      headers: { 'mcp-session-id': session },
      body: { jsonrpc: '2.0', id, result: resultOf(request) },
    };
  });
});
afterAll(() => server.close());

const toolsOf = (wiki = { url: server.url }) => new McpServers({ wiki }, '.').toolsOf('wiki');

async function use(tool, args = {}) {
  const context = { auth: { runRef: { runId: 'run' } }, signal: new AbortController().signal };
  return (await tool.prepare(args, false)).run({ context });
}

const named = async (name) => (await toolsOf()).find((tool) => tool.name === `wiki_${name}`);

test('each tool has a name of its own that providers take', async () => {
  const tools = (await toolsOf()).slice(0, 5);
  expect(tools.map(({ name }) => name)).toEqual([
    expect.stringMatching(/^wiki_get_user_\w{8}$/),
    'wiki_get_user',
    'wiki_list_users',
    expect.stringMatching(/^\w{64}$/),
    expect.stringMatching(/^\w{64}$/),
  ]);
  expect(new Set(tools.map(({ name }) => name)).size).toBe(5);
  expect(await use(tools[0])).toBe('With a dot');
});

test('arguments that do not fit are refused before anyone is asked', async () => {
  const error = await (await named('page')).prepare({ id: 1 }, true).catch((thrown) => thrown);
  expect([categoryOf(error), error.message]).toEqual([
    'invalid_input',
    'The arguments are wrong. arguments.id: This must be text.',
  ]);
});

test("a result loses neither a digit nor a resource's text, and a failure says something", async () => {
  expect(await use(await named('order'))).toEqual({ id: '9007199254740993123' });
  await expect(use(await named('bare'))).rejects.toThrow('id of its result has too many digits');
  expect(await use(await named('page'))).toBe('Its text\n[resource wiki://b]\n[image]');
  await expect(use(await named('mute'))).rejects.toThrow('gave no reason');
});

test('the first call after its server has restarted is made once, in a new session', async () => {
  const tool = await named('get_user');
  [session, calls] = ['second', 0];
  expect([await use(tool), calls]).toEqual(['Without', 1]);
});

test('a call that is turned away has not run, and so is tried again', async () => {
  const tool = await named('get_user');
  isBusy = true;
  const error = await use(tool).catch((thrown) => thrown);
  isBusy = false;
  expect(error).toBeInstanceOf(RetryableError);
});

test('a refused token and a missing command are bad configuration, and an outage is not', async () => {
  const settings = [
    { url: `${server.url}/locked` },
    { command: './no-such-program' },
    { url: `${server.url}/away` },
  ];
  const errors = await Promise.all(settings.map((each) => toolsOf(each).catch((error) => error)));
  expect(errors.map(categoryOf)).toEqual(['agent_config', 'agent_config', undefined]);
});
