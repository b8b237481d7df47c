import { sign } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { join } from 'node:path';
import { endingOf, leavesIn, replayRequest } from '@penstock/restate/service-protocol';
import { eventually, parked, ROOT, Tenant, usePartner } from '@penstock/test-harness';

// Runs that users have waiting must go on after an upgrade. Each file in this folder holds the
// journals of parked runs with their graphs and code, and is played to the real runner and worker.
// None is ever edited. `RECORD_JOURNALS=<name>` adds one, for a new kind of entry or a new format.
const FOLDER = join(ROOT, 'libs/worker/src/replay/journals');

const { partner, stack } = usePartner({ env: { PENSTOCK_SUSPEND_AFTER_MS: '200' } });

const query = async (text: string) =>
  JSON.parse(await stack.restate('POST', '/query', { query: text })).rows;

let tenant: Tenant;
let worker;
const folder = stack.features({});

beforeAll(async () => {
  tenant = await Tenant.create(stack);
  worker = stack.addWorker(tenant, folder);
});

async function record() {
  const graphs = parked.graphsFor(partner);
  const ids = { organization: tenant.organization.id };
  for (const [key, definition] of Object.entries(graphs)) {
    ids[key] = (await tenant.save(definition, { key })).id;
  }
  await worker.deploy(parked.FEATURES);
  for (const { pipeline, input, ...more } of parked.STARTS) {
    await tenant.start(pipeline, input, more);
  }

  // One graph and one pipeline each have a child.
  const rows = await eventually(async () => {
    // Both requests that are to expire have done so, and the next ones have opened.
    expect(await stack.sql('select from hitl.requests')).toHaveLength(8);
    const live = await query(`select * from sys_invocation_status where status <> 'completed'`);
    expect(live.map(({ status }) => status)).toEqual(
      Array(parked.STARTS.length + 2).fill('suspended'),
    );
    return live;
  });
  const journals = [];
  for (const row of rows) {
    journals.push({
      invocationId: row.id,
      target: `${row.target_service_name}/${row.target_handler_name}`,
      key: row.target_service_key ?? '',
      protocolVersion: row.pinned_service_protocol_version,
      awaitingJson: row.suspended_waiting_future_json,
      entries: await query(
        `select entry_type as type, raw from sys_journal where id = '${row.id}' order by index`,
      ),
    });
  }
  return { ids, graphs, features: parked.FEATURES, journals };
}

/** Does what Restate does to wake a run, with nothing new to tell it. */
async function play(journal, newIds: Map<string, string>) {
  const { deployments } = JSON.parse(await stack.restate('GET', '/deployments'));
  const serves = ({ services }) =>
    services.some(({ name }) => journal.target.startsWith(`${name}/`));
  const entries = journal.entries.map(({ type, raw }) => {
    const text = Buffer.from(raw, 'hex').toString('latin1');
    return {
      type,
      raw: Buffer.from(
        text.replace(/[\da-f-]{36}/g, (id) => newIds.get(id) ?? id),
        'latin1',
      ),
    };
  });
  const path = `/invoke/${journal.target}`;
  const session = connect(deployments.find(serves).uri);
  const stream = session.request({
    ':method': 'POST',
    ':path': path,
    'content-type': `application/vnd.restate.invocation.v${journal.protocolVersion}`,
    'x-restate-signature-scheme': 'v1',
    'x-restate-jwt-v1': tokenFor(path),
  });
  const body = await replayRequest('', { ...journal, entries }).arrayBuffer();
  const output = Buffer.concat(await stream.end(Buffer.from(body)).toArray());
  session.close();
  return endingOf(output);
}

function tokenFor(aud: string): string {
  const now = Math.floor(Date.now() / 1000);
  const parts = [
    { alg: 'EdDSA', typ: 'JWT' },
    { aud, iat: now, nbf: now - 60, exp: now + 60 },
  ];
  const text = parts
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  const key = readFileSync(join(stack.folder, '.penstock/restate-identity.pem'));
  return `${text}.${sign(null, Buffer.from(text), key).toString('base64url')}`;
}

async function expectToWaitOn(journals, newIds = new Map()) {
  for (const journal of journals) {
    const { target, awaitingJson } = journal;
    const ending = await play(journal, newIds);
    expect({ target, ...ending }).toMatchObject({ target, kind: 'suspension' });
    expect([...leavesIn(awaitingJson)]).toEqual(expect.arrayContaining(ending.awaiting));
  }
}

test('what parks today replays, and fails once an entry is not what the code writes', async () => {
  const recording = await record();
  await expectToWaitOn(recording.journals);

  for (const { entries, ...journal } of recording.journals) {
    const renamed = entries.map(({ type, raw }) => ({
      type,
      raw: type === 'Command: Run' ? raw.replace(/..$/, '7e') : raw,
    }));
    expect(await play({ ...journal, entries: renamed }, new Map())).toMatchObject({ code: 570 });
  }
  const name = process.env.RECORD_JOURNALS;
  if (name) writeFileSync(join(FOLDER, `${name}.json`), JSON.stringify(recording, undefined, 2));
});

test.each(readdirSync(FOLDER).filter((name) => name.endsWith('.json')))(
  'the runs in %s still wait where they did',
  async (name) => {
    const { ids, graphs, features, journals } = JSON.parse(
      readFileSync(join(FOLDER, name), 'utf8'),
    );
    const owner = await Tenant.create(stack);
    const newIds = new Map([[ids.organization, owner.organization.id]]);
    for (const [key, definition] of Object.entries(graphs)) {
      newIds.set(ids[key], (await owner.save(definition, { key })).id);
    }
    await worker.deploy({ ...features, 'README.md': name });
    await expectToWaitOn(journals, newIds);
  },
);
