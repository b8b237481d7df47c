import { sign } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:http2';
import { join } from 'node:path';
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { DataFolder } from '@penstock/local-stack';
import { RUN_HEADER, SIGNATURE_HEADER, sign as signText } from '@penstock/restate';
import { endingOf, leavesIn, replayRequest } from '@penstock/restate/service-protocol';
import { eventually, parked, ROOT, Tenant, usePartner } from '@penstock/test-harness';

// Runs that users have waiting must go on after an upgrade. Each file in this folder holds the
// journals of parked runs with their graphs and code, and is played to the real runner and worker.
// None is ever edited. `RECORD_JOURNALS=<name>` adds one, for a new kind of entry or a new format.
const FOLDER = join(ROOT, 'libs/worker/src/replay/journals');

const recordings = readdirSync(FOLDER).map((name) => ({
  name,
  ...JSON.parse(readFileSync(join(FOLDER, name), 'utf8')),
}));

const { partner, stack } = usePartner({ env: { PENSTOCK_SUSPEND_AFTER_MS: '200' } });

const query = async (text: string) =>
  JSON.parse(await stack.restate('POST', '/query', { query: text })).rows;

let tenant: Tenant;
let worker;
const folder = stack.features({});

beforeAll(async () => {
  tenant = await Tenant.create(stack);
  // The journals have the plain names that pipelines keep if release 0.1.0 has served them.
  const served = [parked, ...recordings.map(({ features }) => ({ FEATURES: features }))];
  const names = served.flatMap(({ FEATURES }) =>
    Object.keys(FEATURES).flatMap((path) => /([^/]+)\.scenario\.md$/.exec(path)?.[1] ?? []),
  );
  await stack.sql(
    'insert into registry.code_names (name, organization_id) select distinct unnest($1::text[]), $2::uuid',
    [names, tenant.organization.id],
  );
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
  entries[0].raw = signed(journal, entries[0].raw);
  const { origin, pathname } = new URL(deployments.find(serves).uri);
  const path = `/invoke/${journal.target}`;
  const session = connect(origin);
  const stream = session.request({
    ':method': 'POST',
    ':path': pathname.replace(/\/$/, '') + path,
    'content-type': `application/vnd.restate.invocation.v${journal.protocolVersion}`,
    'x-restate-signature-scheme': 'v1',
    'x-restate-jwt-v1': tokenFor(path),
  });
  const body = await replayRequest('', { ...journal, entries }).arrayBuffer();
  const output = Buffer.concat(await stream.end(Buffer.from(body)).toArray());
  session.close();
  return endingOf(output);
}

/** This Restate has never had the invocation, and so cannot vouch for it. A signature does that. */
function signed({ target }, input: Buffer): Buffer {
  const { serviceKey } = new DataFolder(join(stack.folder, '.penstock')).credentials();
  const text = input.toString();
  const [, id, organizationId] = /"id":"(.{36})","organizationId":"(.{36})"/.exec(text) ?? [];
  const signature = target.startsWith('penstock-graph/')
    ? signText(serviceKey, `graph/${organizationId}/${id}`)
    : signText(signText(serviceKey, `worker/${tenant.organization.id}`), runHeaderIn(input));
  const header = new BinaryWriter().tag(1, WireType.LengthDelimited).fork();
  header.tag(1, WireType.LengthDelimited).string(SIGNATURE_HEADER);
  header.tag(2, WireType.LengthDelimited).string(signature);
  return Buffer.concat([input, header.join().finish()]);
}

function runHeaderIn(input: Buffer): string {
  const at = input.indexOf(`${RUN_HEADER}\x12`);
  return at === -1 ? '' : new BinaryReader(input.subarray(at + RUN_HEADER.length + 1)).string();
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

test.each(recordings)(
  'the runs in $name still wait where they did',
  async ({ name, ids, graphs, features, journals }) => {
    const owner = await Tenant.create(stack);
    const newIds = new Map([[ids.organization, owner.organization.id]]);
    for (const [key, definition] of Object.entries(graphs)) {
      newIds.set(ids[key], (await owner.save(definition, { key })).id);
    }
    await worker.deploy({ ...features, 'README.md': name });
    await expectToWaitOn(journals, newIds);
  },
);
