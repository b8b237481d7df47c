import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ConnectionService, DurableRunService, SecretService } from '@penstock/api';
import {
  chain,
  eventually,
  exampleFiles,
  FakeGitHub,
  scenario,
  Tenant,
  useModels,
  usePartner,
  writeFiles,
} from '@penstock/test-harness';

const CART =
  'exports.total = (lines) =>\r\n  lines.reduce((sum, { price }) => sum + price, 0);\r\n';
const TEST = `require('assert').equal(require('./src/cart').total([{ price: 2, count: 3 }]), 6); console.log('It passes');`;
const FIX = {
  path: 'src/cart.js',
  oldText: '=>\n  lines.reduce((sum, { price }) => sum + price,',
  newText: '=>\n  lines.reduce((sum, { price, count }) => sum + price * count,',
};

/** Turns whose answer must have an even count, which only Zod can check. */
const EVEN = `{ ...turn, outputSchema: z.object({ count: z.int().refine((count) => count % 2 === 0, 'It is odd') }) }`;
const REFINED = `run: (ctx, turn) => sdk.runAgent(ctx, ${EVEN}),
  inStep: (ctx, turn) => ctx.run(() => sdk.runtime().agents.run(${EVEN})),
  several: async (ctx, turns) => {
    const results = await RestatePromise.all(turns.map((turn) => sdk.safeRunAgent(ctx, ${EVEN})));
    await sdk.waitForResource(ctx, 'go', { timeoutMs: 600_000, sinceMs: 0 });
    return results;
  }`;

const models = useModels();
const github = new FakeGitHub();
const { repositories } = github;
beforeAll(() => github.start());
afterAll(() => github.close());
const { stack, partner } = usePartner();
const outside = () => join(stack.folder, 'outside');

let tenant;
let worker;
let addWorker;
let hookUrl;

beforeAll(async () => {
  tenant = await Tenant.create(stack);
  writeFiles(outside(), { 'secret.txt': 'Not for agents' });
  for (const name of ['acme/shop', 'acme/local']) {
    repositories.commit(name, 'main', (folder) => {
      writeFiles(folder, {
        'src/cart.js': CART,
        'test.js': TEST,
        'setup.sh': 'touch installed',
        '.gitignore': 'installed\n.env\n',
        'logo.png': Buffer.from([0x89, 0, 0xff]),
      });
      symlinkSync(outside(), join(folder, 'elsewhere'));
      symlinkSync(join(outside(), 'secret.txt'), join(folder, 'notes.txt'));
      symlinkSync(join(outside(), 'new.txt'), join(folder, 'dangling.txt'));
      symlinkSync('../git', join(folder, 'meta'));
      symlinkSync('src', join(folder, 'lib'));
    });
    repositories.commit(name, 'main', (folder) =>
      writeFiles(folder, { '.gitattributes': '*.md text\n' }),
    );
  }
  const secrets = tenant.client(SecretService);
  const key = github.app.privateKey.export({ type: 'pkcs1', format: 'pem' });
  await secrets.setSecret({ name: 'GITHUB_KEY', value: key, hosts: [github.host] });
  await secrets.setSecret({ name: 'WRONG', value: 'a-wrong-token', hosts: [github.host] });
  const { id: appId, installationId } = github.app;
  for (const [name, auth] of [
    [
      'github',
      { secret: 'GITHUB_KEY', scheme: { case: 'githubApp', value: { appId, installationId } } },
    ],
    ['locked', { secret: 'WRONG', scheme: { case: 'bearer', value: {} } }],
  ]) {
    await tenant
      .client(ConnectionService)
      .createConnection({ connection: { name, baseUrl: github.url, auth } });
  }
  hookUrl = (
    await tenant.rest('POST /api/webhooks', {
      key: 'github',
      scheme: 'github',
      secret: github.secret,
    })
  ).body.url;

  const commands = {
    test: 'test -f installed && node test.js',
    env: 'env',
    generate: 'printf "\\000\\001" > made.bin; chmod +x test.js; rm logo.png; git init -q fixture',
    slow: `echo half > half.txt; node -e "fetch(require('fs').readFileSync('url.txt', 'utf8') + '/' + process.pid)"`,
  };
  const shop = {
    url: `${github.url}/acme/shop.git`,
    connection: 'github',
    setup: 'sh setup.sh',
    commands,
  };
  const folder = stack.features({
    ...exampleFiles('fix-ticket'),
    'penstock.yaml': JSON.stringify({
      models: { smart: models.settings('anthropic') },
      repos: {
        shop,
        local: { url: repositories.pathOf('acme/local'), connection: 'github' },
        locked: { ...shop, connection: 'locked' },
        unborn: { ...shop, base: 'trunk' },
      },
    }),
    ...scenario('coding', 'run: (ctx, [name, ...args]) => sdk[name](ctx, ...args)'),
    ...scenario(
      'pair',
      'run: (ctx, all) => RestatePromise.all(all.map((each) => sdk.safeRunAgent(ctx, each)))',
    ),
    ...scenario('refined', REFINED),
    'plans/tidy.scenario.md': 'Tidies up.',
    'plans/tidy.plan.yaml': JSON.stringify(
      chain({
        id: 'code',
        type: 'agent',
        config: { agent: { repo: 'local' }, prompt: '{{prompt}}' },
      }),
    ),
  });
  addWorker = () => stack.addWorker(tenant, folder, { MODEL_KEY: models.key }).serving();
  worker = await addWorker();
});

const calling = (...calls) => ({ calls });
const resultsIn = ({ asked }) =>
  asked
    .at(-1)
    .messages.filter(({ role }) => role === 'tool')
    .map(({ text }) => text);
const ran = async (name, input) => tenant.ended(await tenant.start(name, input));
const turn = async ({ prompt }, repo = 'shop', more = {}) =>
  (await ran('coding', ['safeRunAgent', { agent: { repo }, prompt, ...more }])).output;
const changesOn = (branch, repository = 'acme/shop') =>
  repositories.git(repository, 'diff', '--name-status', 'main', branch).split('\n');
const never = () => new Promise(() => {});

async function replaceWorker() {
  await worker.kill();
  worker = await addWorker();
}

async function settle(pull, conclusion) {
  const head = repositories.headOf(pull.repository, pull.head.ref);
  const told = head === pull.head.sha ? github.changed(pull, 'opened') : github.push(pull, head);
  for (const delivery of [
    told,
    github.check(pull, 'lint', null),
    github.check(pull, 'lint', conclusion),
  ]) {
    expect(await github.send(hookUrl, delivery)).toBe(202);
  }
}

test('an agent fixes a ticket in one pull request through two crashes, and tries again when CI fails', async () => {
  const slow = partner.route((_, call) => (call === 1 ? never() : { body: {} }));
  const scene = models.script(
    calling(
      ['repo_search', { text: 'total =' }],
      ['repo_read', { path: 'lib/cart.js' }],
      ['repo_run', { command: 'test' }],
    ),
    calling(
      ['repo_edit', FIX],
      ['repo_write', { path: 'url.txt', content: slow.url }],
      ['repo_run', { command: 'slow' }],
    ),
    calling(
      ['repo_delete', { path: 'url.txt' }],
      ['repo_delete', { path: 'half.txt' }],
      ['repo_run', { command: 'test' }],
    ),
    '# Count each line of the cart\n\nThe total ignored the quantity.',
    calling(
      ['repo_write', { path: 'docs/cart.md', content: 'Totals.\n' }],
      ['repo_read', { path: 'src/cart.js' }],
    ),
    'Describe the cart',
  );
  const opened = { isDone: false };
  github.onOpened = async () => {
    github.onOpened = async () => {};
    await worker.kill();
    opened.isDone = true;
  };
  const id = await tenant.start('fix-ticket', { id: 17, text: scene.prompt });
  await eventually(() => expect(slow.received).toHaveLength(1));
  await replaceWorker();
  // The command has ended with its worker.
  const pid = Number(slow.received[0].url.split('/').at(-1));
  await eventually(() => expect(existsSync(`/proc/${pid}/cwd`)).toBe(false));
  await eventually(() => expect(opened.isDone).toBe(true));
  worker = await addWorker();

  const [pull] = github.pulls;
  expect(resultsIn(scene)).toEqual([
    'src/cart.js:1:exports.total = (lines) =>\r',
    CART.replaceAll('\r', ''),
    expect.stringMatching(/^Exit code 1\n[^]*2 == 6/),
    'Edited src/cart.js.',
    'Wrote url.txt.',
    'Exit code 0\n',
    'Deleted url.txt.',
    'Deleted half.txt.',
    'Exit code 0\nIt passes\n',
  ]);
  expect(pull).toMatchObject({
    title: 'Count each line of the cart',
    body: 'The total ignored the quantity.',
  });
  expect(changesOn(pull.head.ref)).toEqual(['M\tsrc/cart.js']);
  expect(repositories.git('acme/shop', 'show', `${pull.head.ref}:src/cart.js`)).toBe(
    'exports.total = (lines) =>\r\n  lines.reduce((sum, { price, count }) => sum + price * count, 0);',
  );

  await settle(pull, 'failure');
  await tenant.until(id, ({ children }) => children[1]?.status === 'SUCCEEDED');
  expect(scene.asked[4].messages.at(-1).text).toContain('lint: failure');
  expect(resultsIn(scene).at(-1)).toContain('price * count');
  await settle(pull, 'success');

  const { output, children } = await tenant.ended(id);
  expect(output).toEqual({ outcome: 'fixed', prUrl: pull.html_url, tries: 2 });
  expect(github.pulls).toHaveLength(1);
  expect(scene.asked).toHaveLength(6);
  expect(repositories.git('acme/shop', 'log', '--format=%s', pull.head.ref).split('\n')).toEqual([
    'Describe the cart',
    'Count each line of the cart',
    'Change some files',
    'Change some files',
  ]);
  const { steps } = await tenant.ended(children[0].id);
  expect([steps[0], ...steps.slice(-2)].map(({ nodeId }) => nodeId)).toEqual([
    'check out shop',
    'push',
    'pull request',
  ]);
});

test('no path and no link leaves the checkout or enters .git, and no other command runs', async () => {
  const write = (path) => ['repo_write', { path, content: 'Changed' }];
  const refused = [
    [['repo_read', { path: '../../outside/secret.txt' }], 'leads out of the checkout'],
    [['repo_read', { path: join(outside(), 'secret.txt') }], 'must start from the root'],
    [['repo_read', { path: 'notes.txt' }], 'has a link that leads out'],
    [['repo_read', { path: 'meta/config' }], 'has a link that leads out'],
    [['repo_list', { path: 'elsewhere' }], 'has a link that leads out'],
    [['repo_search', { text: 'agents', path: 'src/../..' }], 'leads out of the checkout'],
    [['repo_search', { text: 'Not for agents' }], 'There are no matches'],
    [
      ['repo_edit', { path: 'notes.txt', oldText: 'Not', newText: 'All' }],
      'has a link that leads out',
    ],
    [['repo_delete', { path: 'elsewhere/secret.txt' }], 'has a link that leads out'],
    [write('elsewhere/deep/new.txt'), 'has a link that leads out'],
    [write('dangling.txt'), 'has a link that leads nowhere'],
    [write('.git/hooks/pre-push'), 'leads into .git'],
    [write('src/.GIT/config'), 'leads into .git'],
    [write('.env'), 'git ignores .env'],
    [write('src'), 'src is not a file'],
    [write('logo.png'), 'is not UTF-8 text'],
    [
      ['repo_edit', { path: 'src/cart.js', oldText: 'lines', newText: 'all' }],
      'holds oldText 2 times',
    ],
    [['repo_run', { command: 'test; touch x' }], 'Unknown command'],
  ];
  const scene = models.script(
    calling(...refused.map(([call]) => call), ['repo_run', { command: 'env' }]),
    'Nothing to do',
  );
  const output = await turn(scene);

  const results = resultsIn(scene);
  expect(results.slice(0, -1)).toEqual(refused.map(([, why]) => expect.stringContaining(why)));
  expect(
    results
      .at(-1)
      .match(/^\w+(?==)/gm)
      .filter((name) => !/^(?:_|PWD|SHLVL)$/.test(name))
      .toSorted(),
  ).toEqual(['CI', 'HOME', 'LANG', 'PATH', 'TMPDIR']);
  expect([output.status, output.prUrl]).toEqual(['completed', undefined]);
  expect(readFileSync(join(outside(), 'secret.txt'), 'utf8')).toBe('Not for agents');
  expect(['new.txt', 'deep'].map((name) => existsSync(join(outside(), name)))).toEqual([
    false,
    false,
  ]);
});

test('what a command has made outlives a move to another worker, byte for byte', async () => {
  const scene = models.script(
    calling(
      ['repo_run', { command: 'generate' }],
      ['repo_delete', { path: 'notes.txt' }],
      ['repo_write', { path: 'setup.sh', content: 'exit 1' }],
    ),
    never,
    // The setup's files stay out of the commit, though nothing ignores them any more.
    calling(['repo_delete', { path: '.gitignore' }]),
    'Generate',
  );
  const running = turn(scene);
  await eventually(() => expect(scene.asked).toHaveLength(2));
  await replaceWorker();

  const { branch } = (await running).pullRequest;
  expect(changesOn(branch)).toEqual([
    'D\t.gitignore',
    'D\tlogo.png',
    'A\tmade.bin',
    'D\tnotes.txt',
    'M\tsetup.sh',
    'M\ttest.js',
  ]);
  expect(repositories.git('acme/shop', 'show', `${branch}:made.bin`)).toBe('\0\x01');
  expect(existsSync(join(outside(), 'secret.txt'))).toBe(true);
});

test('turns of one run that work side by side share a pull request, and one that conflicts fails', async () => {
  const writing = (path, content) => {
    const isLast = () =>
      eventually(() => expect(scenes.map(({ asked }) => asked.length)).toEqual([2, 2, 2]));
    return models.script(calling(['repo_write', { path, content }]), () =>
      isLast().then(() => `Write ${path}`),
    );
  };
  const scenes = [writing('a.txt', 'One'), writing('b.txt', 'Two'), writing('a.txt', 'Three')];
  const { output } = await ran(
    'pair',
    scenes.map(({ prompt }) => ({ agent: { repo: 'shop' }, prompt })),
  );

  const [failed, ...others] = output.filter(({ status }) => status === 'failed');
  expect([failed, others]).toMatchObject([
    { errorCategory: 'agent_repo', error: expect.stringContaining('conflicts') },
    [],
  ]);
  expect(new Set(output.flatMap(({ prUrl }) => prUrl ?? [])).size).toBe(1);
  expect(changesOn(output[1].pullRequest.branch)).toEqual(['A\ta.txt', 'A\tb.txt']);
});

test("a plan's agent has a repo, whose pull request runWorkflow gives, and a saved graph's has none", async () => {
  const { prompt, asked } = models.script(
    calling(['repo_write', { path: 'tidy.txt', content: '' }]),
    'Tidy up',
  );
  const { output } = await ran('coding', ['runWorkflow', 'tidy', { prompt }]);
  expect(github.pulls.at(-1)).toMatchObject({ repository: 'acme/local', html_url: output.prUrl });
  expect(asked[0].tools).not.toContain('repo_run');

  const run = await tenant.runDurably(
    chain({ id: 'code', type: 'agent', config: { agent: { repo: 'local' }, prompt } }),
  );
  expect(run.reasons).toEqual([
    expect.stringContaining("Only a scenario's code or plan can give an agent a repo"),
  ]);
});

test('a branch whose pull request was refused gets it from the replay, with nothing more to change', async () => {
  const { prompt } = models.script(
    calling(['repo_write', { path: 'a.txt', content: '' }]),
    'Add a file',
  );
  github.isReadOnly = true;
  const failed = await ran('coding', ['runAgent', { agent: { repo: 'shop' }, prompt }]);
  github.isReadOnly = false;
  expect([failed.errorClass, failed.reasons]).toEqual([
    'agent_repo',
    [expect.stringContaining('GitHub answered 403')],
  ]);

  const { run } = await tenant
    .client(DurableRunService)
    .replayRun({ id: failed.id, from: 'failure' });
  expect(changesOn((await tenant.ended(run.id)).output.pullRequest.branch)).toEqual(['A\ta.txt']);
});

describe('a turn with a Zod schema', () => {
  const counting = (count, before = async () => {}) =>
    models.script(calling(['repo_write', { path: `${count}.txt`, content: '' }]), () =>
      before().then(() => JSON.stringify({ count })),
    );
  const refined = async ({ prompt }, handler = 'run') =>
    tenant.ended(await tenant.start('refined', { agent: { repo: 'local' }, prompt }, { handler }));

  test.each(['run', 'inStep'])('pushes only once its refinements pass, in %s', async (handler) => {
    const published = () => [repositories.git('acme/local', 'branch'), github.pulls.length];
    const before = published();
    expect((await refined(counting(1), handler)).reasons).toEqual([
      expect.stringContaining('count: It is odd'),
    ]);
    expect(published()).toEqual(before);

    const { output } = await refined(counting(2), handler);
    expect(output).toMatchObject({
      structuredOutput: { count: 2 },
      prUrl: github.pulls.at(-1).html_url,
    });
    expect(changesOn(output.pullRequest.branch, 'acme/local')).toEqual(['A\t2.txt']);
  });

  test('has its own pull request beside others, also after a crash', async () => {
    const opened = github.pulls.length;
    const isSecond = () => eventually(() => expect(github.pulls).toHaveLength(opened + 1));
    const turns = [
      ['shop', counting(2, isSecond)],
      ['shop', counting(3)],
      ['local', counting(4)],
    ].map(([repo, { prompt }]) => ({ agent: { repo }, prompt }));
    const id = await tenant.start('refined', turns, { handler: 'several' });
    await tenant.until(id, ({ steps }) => steps.at(-1)?.nodeId === 'waitForResource');
    await replaceWorker();
    await tenant.rest('POST /api/events', { type: 'Go', payload: {}, resources: ['go'] });

    const [slow, odd, quick] = (await tenant.ended(id)).output;
    expect([quick.prUrl, slow.prUrl]).toEqual(
      github.pulls.slice(opened).map((pull) => pull.html_url),
    );
    expect([odd.outputError, odd.prUrl]).toEqual([expect.stringContaining('It is odd'), undefined]);
    expect(changesOn(slow.pullRequest.branch)).toEqual(['A\t2.txt']);
  });

  test('whose pull request was refused gets it from the replay, which asks no model', async () => {
    const scene = counting(2);
    github.isReadOnly = true;
    const failed = await refined(scene);
    github.isReadOnly = false;
    expect(failed.errorClass).toBe('agent_repo');

    const { run } = await tenant.client(DurableRunService).replayRun({ id: failed.id });
    const { branch } = (await tenant.ended(run.id)).output.pullRequest;
    expect(repositories.git('acme/local', 'rev-list', '--count', `main..${branch}`)).toBe('1');
    expect(scene.asked).toHaveLength(2);
  });
});

test("a turn's auth can make it read-only", async () => {
  const scene = models.script(calling(['repo_write', { path: 'a.txt', content: '' }]), 'Done');
  const output = await turn(scene, 'shop', { auth: { capabilities: ['repo_read', 'repo_list'] } });
  expect([scene.asked[0].tools, output.prUrl]).toEqual([['repo_list', 'repo_read'], undefined]);
  expect(resultsIn(scene)).toEqual([
    expect.stringContaining('does not have the tool "repo_write"'),
  ]);
});

test('a repository that cannot be read fails the turn before a model is asked', async () => {
  const scene = models.script('Done');
  expect([await turn(scene, 'locked'), await turn(scene, 'unborn')]).toMatchObject([
    { errorCategory: 'agent_repo', error: expect.stringContaining('answered 401 for acme/shop') },
    { errorCategory: 'agent_repo', error: 'acme/shop has no branch "trunk"' },
  ]);
  const { reasons } = await ran('coding', [
    'runAgent',
    { agent: { repo: 'shpo' }, prompt: scene.prompt },
  ]);
  expect([reasons, scene.asked]).toEqual([['Unknown repo "shpo". Did you mean "shop"?'], []]);
});

test("git is relayed only for the organization's own workers, and a token goes only to its secret's hosts", async () => {
  // As at GitHub itself, git is then on another host than the API.
  const host = github.host.replace('127.0.0.1', 'api.localhost');
  await tenant.client(SecretService).setSecret({ name: 'FAR', value: github.token, hosts: [host] });
  const auth = { secret: 'FAR', scheme: { case: 'bearer', value: {} } };
  await tenant
    .client(ConnectionService)
    .createConnection({ connection: { name: 'far', baseUrl: `http://${host}`, auth } });
  const ask = async ({ apiKey }, path) => {
    const url = `${stack.dev.url}/api/git/${path}/info/refs?service=git-upload-pack`;
    const response = await fetch(url, { headers: { authorization: `Bearer ${apiKey}` } });
    return `${response.status} ${await response.text()}`;
  };
  expect([
    await ask(tenant, 'github/acme/shop'),
    await ask(await tenant.withKey({ role: 'editor' }), 'github/acme/shop'),
    await ask(await Tenant.create(stack), 'github/acme/shop'),
    await ask(tenant, 'far/acme/shop'),
    await ask(tenant, 'github/acme/shop%2F..%2F..%2Fapp'),
  ]).toEqual(
    [
      /^200 [^]*refs\/heads\/main/,
      /^403 /,
      /^400 There is no connection/,
      /^400 The secret FAR may not be sent/,
      /^400 /,
    ].map((answer) => expect.stringMatching(answer)),
  );
});
