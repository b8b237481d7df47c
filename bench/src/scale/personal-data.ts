import assert from 'node:assert/strict';
import { OrganizationService, SubjectService } from '@penstock/api';
import { chain, nodes, Tenant, type Stack } from '@penstock/test-harness';
import { median, recorded, type Study, type StudyDependencies } from '../cases';
import { gateTenant, urlOf } from '../load/bystander';
import { ORDER, overRest } from '../targets';
import { msEach, processorMs } from '../usage';

const CALLS = 12_800;
const PATHS = ['**.cardNumber', 'order.customer.cpf', 'order.customer.email'];

const STORED_RUNS = 1_000_000;
const RUNS_PER_CUSTOMER = 100;

/** The gate's rate with and without redaction, on an order that has a value at each path. */
export const redactionStudy: Study = async (deps) => {
  const series = [await gateWith(deps, []), await gateWith(deps, PATHS)];
  // The first round warms up.
  for (let round = 1; round <= deps.rounds + 1; round++) {
    for (const each of series) await each.sample(round);
  }
  return series.map(({ paths, rates, gateMs }) => ({
    'redacted paths': paths.length,
    'runs a second': Math.round(median(rates.slice(1))),
    "the gate's processor ms": Number(median(gateMs.slice(1)).toFixed(3)),
  }));
};

async function gateWith({ stack, send }: StudyDependencies, paths: string[]) {
  const { tenant, id, authorization } = await gateTenant(stack);
  await tenant.client(OrganizationService).updateOrganization({
    organization: { redactPaths: paths },
    updateMask: { paths: ['redact_paths'] },
  });
  const { order } = JSON.parse(ORDER);
  Object.assign(order.customer, { cpf: '529.982.247-25', email: 'buyer@example.com' });
  order.payment = { cardNumber: '4929173650818427' };
  const target = overRest(urlOf(stack, 'gate'), authorization, JSON.stringify({ order }));

  const [rates, gateMs]: [number[], number[]] = [[], []];
  const sample = async (round: number) => {
    const before = processorMs(stack);
    rates.push((await send(target, 64, CALLS)).perSecond);
    gateMs.push(msEach(stack, before, CALLS).gate ?? 0);
    await recorded(stack, id, round * CALLS);
  };
  return { paths, rates, gateMs, sample };
}

/** How long it takes to erase one customer of an organization that has a million stored runs. */
export const erasureStudy: Study = async ({ stack, rounds }) => {
  const rows = [];
  for (const kind of ['gate', 'durable'] as const) {
    const tenant = await Tenant.create(stack);
    await fill(stack, await firstRun(tenant, kind));
    const seconds = [];
    for (let customer = 1; customer <= rounds; customer++) {
      const since = performance.now();
      const { removed } = await tenant
        .client(SubjectService)
        .eraseSubject({ type: 'customer', id: `c${customer}` });
      seconds.push((performance.now() - since) / 1000);
      assert.equal(removed?.runs, RUNS_PER_CUSTOMER);
    }
    rows.push({ 'stored runs': `${STORED_RUNS} ${kind}`, seconds: +median(seconds).toFixed(1) });
  }
  return rows;
};

async function firstRun(tenant: Tenant, kind: 'gate' | 'durable'): Promise<string> {
  const subject = { type: 'order', id: 'ORDER', keys: { customer: 'CUSTOMER' } };
  const [definition, input] = [chain(nodes.set('seen', true)), JSON.parse(ORDER)];
  if (kind === 'durable') {
    const { type } = await tenant.listen(definition);
    return (await tenant.ended(await tenant.publish(type, input, { subject }))).id;
  }
  const { trigger } = await tenant.save(definition);
  const { body } = await tenant.gate(trigger, input, { subject });
  assert.ok(typeof body.id === 'string');
  return (await tenant.ended(body.id)).id;
}

/** Copies every row that one real run has left, each time for a new order. */
async function fill(stack: Stack, runId: string): Promise<void> {
  const id = `(left(replace(model.id::text, '-', ''), 17) || left(md5(n::text), 15))::uuid`;
  const customer = `'c' || n % ${STORED_RUNS / RUNS_PER_CUSTOMER}`;
  const renamed = (column: string) =>
    `replace(replace(${column}, 'ORDER', 'o' || n), 'CUSTOMER', ${customer})`;
  const earlier = (column: string) => `${column} - n * interval '1 ms'`;
  const copy = async (table: string, where: string, changes: Record<string, string>) => {
    const columns = await stack.sql<{ name: string }>(
      `select attname as name from pg_attribute
       where attrelid = $1::regclass and attnum > 0 and not attisdropped and attgenerated = '' and attidentity = ''`,
      [table],
    );
    await stack.sql(
      `insert into ${table} (${columns.map(({ name }) => name).join()})
       select ${columns.map(({ name }) => changes[name] ?? name).join()}
       from (select * from ${table} where ${where}) as model, generate_series(1, ${STORED_RUNS}) as n`,
    );
    await stack.sql(`vacuum analyze ${table}`);
  };
  const ofOrganization = `organization_id = (select organization_id from observability.runs where id = '${runId}')`;
  await copy('observability.runs', ofOrganization, {
    id,
    subject_id: renamed('subject_id'),
    document: renamed('document'),
  });
  await copy('executor.runs', ofOrganization, {
    id,
    cause: 'cause || n',
    facts: renamed('facts'),
    finished_at: earlier('finished_at'),
  });
  await copy('executor.events', ofOrganization, {
    id: `'e' || n`,
    subject: renamed('subject'),
    received_at: earlier('received_at'),
  });
}
