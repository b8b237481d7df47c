import { failedPrecondition, invalid, type FieldViolation } from '@penstock/api';
import { demandsOf, findCallees, type Callable } from '@penstock/graph';
import { parseJson } from '@penstock/json';
import { violation } from '@penstock/validation';
import type { EntityManager } from 'typeorm';
import { findPipeline, getVersion, type PipelineRow } from '../catalog/pipelines';

/** A gate that could not run, because of what it calls. */
export interface BrokenGate extends Pick<PipelineRow, 'id' | 'key' | 'version'> {
  /** Its path is in the gate's definition. */
  violation: FieldViolation;
}

/**
 * Keeps a change from leaving an enabled gate with a callee that it cannot run. A gate that was broken
 * already, as release 0.1.0 could store it, stands in the way of no change but one to its own definition.
 */
export class GateGuard {
  private constructor(
    private readonly sql: EntityManager,
    private readonly organizationId: string,
    private readonly brokenBefore: BrokenGate[],
  ) {}

  static async before(sql: EntityManager, organizationId: string): Promise<GateGuard> {
    return new GateGuard(sql, organizationId, await brokenGates(sql, organizationId));
  }

  /** The gates that have been broken since. */
  async broken(): Promise<BrokenGate[]> {
    const now = await brokenGates(this.sql, this.organizationId);
    return now.filter(
      (gate) =>
        !this.brokenBefore.some(({ id, version }) => id === gate.id && version === gate.version),
    );
  }
}

/** Makes a change to one pipeline, which must be undone if this throws. */
export async function guardingGates<T>(
  sql: EntityManager,
  changed: { organizationId: string; key: string },
  change: () => Promise<T>,
): Promise<T> {
  const guard = await GateGuard.before(sql, changed.organizationId);
  const result = await change();
  const broken = await guard.broken();
  const own = broken.find(({ key }) => key === changed.key);
  if (own) throw invalid([own.violation]);
  if (broken.length === 0) return result;
  const messages = broken.slice(0, 5).map((gate) => gate.violation.message);
  throw failedPrecondition(`This would break a gate. ${messages.join(' ')}`);
}

async function brokenGates(sql: EntityManager, organizationId: string): Promise<BrokenGate[]> {
  type Caller = Pick<PipelineRow, 'id' | 'key' | 'version'> & { definition: string };
  const callers = await sql.query<Caller[]>(
    `select id, key, p.version, definition
     from pipelines p join pipeline_versions v on (v.pipeline_id, v.version) = (p.id, p.version)
     where organization_id = $1 and enabled and code_state is null and coalesce(gate, trigger like '%.pre')
       and definition like '%"call-pipeline"%'
     order by key`,
    [organizationId],
  );

  const known = new Map<string, Callable | undefined>();
  async function find(name: string): Promise<Callable | undefined> {
    if (!known.has(name)) {
      const row = await findPipeline(sql, organizationId, name);
      const graph =
        row && !row.codeState
          ? demandsOf(parseJson((await getVersion(sql, row)).definition))
          : undefined;
      known.set(name, row ? { key: row.key, enabled: row.enabled, graph } : undefined);
    }
    return known.get(name);
  }

  const broken: BrokenGate[] = [];
  for (const { id, key, version, definition } of callers) {
    const found = await findCallees({ key, graph: demandsOf(parseJson(definition)) }, find);
    if (!('fault' in found)) continue;
    const { call, message } = found.fault;
    broken.push({
      id,
      key,
      version,
      violation: violation([...call.at, 'config', 'pipeline'], `The gate "${key}" ${message}.`),
    });
  }
  return broken;
}
