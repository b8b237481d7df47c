import { DurableRunService } from '@penstock/api';
import pLimit from 'p-limit';
import { Client } from 'pg';
import { EXPECTED } from './pipelines';

async function query(databaseUrl, text) {
  const client = new Client(databaseUrl);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}

async function askRestate(text) {
  const response = await fetch('http://restate:9070/query', {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json' },
    body: JSON.stringify({ query: text }),
    signal: AbortSignal.timeout(30_000),
  });
  return (await response.json()).rows;
}

/** The runs that the executor still has as live. */
export function liveRuns(databaseUrl) {
  return query(
    databaseUrl,
    `select id, facts::json ->> 'pipelineKey' as pipeline, status, stage, error_class, last_failure
     from executor.runs where stage is not null`,
  );
}

/** Everything in which the books of the customers, the partner, Penstock and Restate disagree. */
export async function discrepancies({ databaseUrl, tenant, customers, received }) {
  const storedRuns = await query(
    databaseUrl,
    `select id, status, invocation_id, outcome, facts::json ->> 'pipelineKey' as pipeline,
       facts::json -> 'subject' ->> 'id' as name from executor.runs`,
  );
  const history = await query(
    databaseUrl,
    `select id, status, (document::json -> 'cost' ->> 'totalUsd')::float as cost from observability.runs`,
  );
  const recorded = new Map(history.map((run) => [run.id, run]));
  const invocations = await askRestate(
    `select id, status, completion_result from sys_invocation_status where target_service_name <> 'penstock-relay'`,
  );
  const leftovers = await query(databaseUrl, 'select distinct run_id from executor.eager_entries');
  const repeatedSteps = await query(
    databaseUrl,
    `select run_id, step ->> 'place' as place
     from observability.run_parts, json_array_elements(part::json -> 'steps') as step
     where step ->> 'status' in ('SUCCEEDED', 'FAILED') group by 1, 2 having count(*) > 1`,
  );
  const { differences } = await tenant.client(DurableRunService).reconcileRuns({});

  return [
    ...customers.gates
      .filter((id) => !recorded.has(id))
      .map((id) => `The gate ${id} is not in history`),
    ...// Thousands of reads at once would themselves be refused.
    (
      await pLimit(8).map(customers.work, (each) =>
        faultsOfWork(each, { storedRuns, recorded, received, tenant }),
      )
    ).flat(),
    ...storedRuns.flatMap((run) => faultsOfRun(run, recorded, invocations)),
    ...invocations
      .filter(({ status }) => status !== 'completed')
      .map(({ id, status }) => `Restate has ${id} as ${status}`),
    ...leftovers.map(({ run_id: id }) => `The run ${id} has left entries behind`),
    ...repeatedSteps.map(({ run_id: id, place }) => {
      const { pipeline } = storedRuns.find((run) => run.id === id);
      return `The step ${place} of the run ${id} of ${pipeline} has ended twice`;
    }),
    ...differences.map(({ runId, problem }) => `The run ${runId} is ${problem}`),
  ];
}

async function faultsOfWork({ name, kind }, { storedRuns, recorded, received, tenant }) {
  const runs = storedRuns.filter((run) => run.name === name);
  // A request may be sent again after a crash, and the partner knows it by its key.
  const effects = new Map(
    received.filter((each) => each.name === name).map(({ key, effect }) => [key, effect]),
  );
  const expected = { costUsd: null, statuses: kind === 'event' ? 1 : 0, ...EXPECTED[kind] };
  const subject = await tenant.rest(`GET /api/subjects/work/${name}`);
  const found = {
    runs: runs.map(({ pipeline }) => pipeline).toSorted(),
    effects: [...effects.values()].map(String).toSorted(),
    costUsd: recorded.get(runs.find(({ pipeline }) => pipeline === kind)?.id)?.cost ?? null,
    statuses: subject.body.statusHistory?.length ?? `HTTP ${subject.status}`,
  };
  return Object.keys(found)
    .map((what) => [what, JSON.stringify(found[what]), JSON.stringify(expected[what])])
    .filter(([, is, should]) => is !== should)
    .map(([what, is, should]) => `${name} has the ${what} ${is}, and not ${should}`);
}

function faultsOfRun(
  { id, pipeline, status, outcome, invocation_id: invocationId },
  recorded,
  invocations,
) {
  const run = `The run ${id} of ${pipeline}`;
  const isUndone = pipeline === 'undone' && outcome?.includes('"reasons":["Called off"]');
  if (status !== (isUndone ? 'FAILED' : 'SUCCEEDED')) return `${run} is ${status}: ${outcome}`;
  if (recorded.get(id)?.status !== status) {
    return `${run} is ${recorded.get(id)?.status} in history`;
  }
  // It ran eagerly from start to end.
  if (invocationId === null) return [];
  const result = invocations.find((each) => each.id === invocationId)?.completion_result;
  return result === 'success' ? [] : `${run} is ${result} in Restate`;
}

/** Makes each start look new to the executor, to show that the audit notices. */
export function breakDedupe(databaseUrl) {
  return query(
    databaseUrl,
    `create function executor.forget() returns trigger language plpgsql as
       $$ begin new.cause := new.cause || new.id; return new; end $$;
     create trigger forget before insert on executor.runs for each row execute function executor.forget()`,
  );
}
