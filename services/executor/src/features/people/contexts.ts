import { aboutSchema, AGENT_PIPELINE, contextsFor, type Reaching } from '@penstock/api';
import type { ContextRef } from '@penstock/graph';
import type { ServiceContext } from '@penstock/service-kit';
import type { RunIdentity } from '../../runs/store/run';
import type { Catalog } from '../../shared/catalog/catalog';
import { scenarioOf } from '../../shared/catalog/compile';

const SHAPELESS = { fault: 'It must be an entity, a context or a list of contexts.' };

/** The contexts of an organization's features folder, as a run names them. */
export class Contexts {
  constructor(
    private readonly context: Pick<ServiceContext, 'log'>,
    private readonly catalog: Catalog,
  ) {}

  async resolve({ organizationId, pipelineId }: RunIdentity, reaching: Reaching) {
    const named = (name: string) => this.catalog.pipelineNamed({ organizationId }, name);
    const [own, agents] = await Promise.all([named(pipelineId), named(AGENT_PIPELINE)]);
    const usual = own && scenarioOf(own)?.code.reach;
    return contextsFor(reaching, usual ?? [], agents?.code?.contexts ?? []);
  }

  /** What a message or a request is about. One that names nothing known still goes. */
  async about(run: RunIdentity, given: unknown): Promise<ContextRef[]> {
    if (given === undefined) return [];
    const { data: reaching } = aboutSchema.safeParse(given);
    const found = reaching ? await this.resolve(run, reaching) : SHAPELESS;
    if ('contexts' in found) return found.contexts;
    const where = { run_id: run.id, trace_id: run.spec.traceId };
    this.context.log.warn(where, `An "about" names nothing known. ${found.fault}`);
    return [];
  }
}
