import {
  AGENT_PIPELINE,
  failedPrecondition,
  fields,
  RUN_EVENTS,
  type SpendDocument,
} from '@penstock/api';
import { ownMember } from '@penstock/json';
import { z } from 'zod';
import { including, isIn, sumOf } from '../../runs/store/metadata';
import { RunReader } from '../../runs/store/reader';
import type { Run } from '../../runs/store/run';
import type { RunTransaction } from '../../runs/store/transaction';

/** Of services in a run, and of units in each. */
const MOST_NAMES = 100;

const amount = z.number().min(0);

export const spendSchema = z.object({
  service: fields.line(100).min(1),
  costUsd: amount,
  billing: z.enum(['metered', 'subscription']),
  units: z.record(fields.line(100), amount),
});

/**
 * A run, and those above it that pay for it. What a turn spends, its caller has spent, and that may be
 * another turn. A cost limit applies to the last.
 */
export async function payersOf(reader: RunReader, run: Run): Promise<Run[]> {
  const { pipelineKey, parent } = run.spec;
  const caller =
    pipelineKey === AGENT_PIPELINE && parent && (await reader.find(run.organizationId, parent.id));
  return caller ? [run, ...(await payersOf(reader, caller))] : [run];
}

/** Adds a step's spend to its run's and its payers', unless that step has booked its own already. */
export async function bookSpend(
  transaction: RunTransaction,
  payers: Run[],
  step: number,
  spend: SpendDocument,
) {
  const runs = await transaction.lock(payers.map(({ id }) => id));
  const own = runs.find(({ id }) => id === payers[0]?.id);
  const { booked = [] } = own?.metadata ?? {};
  if (!own || isIn(booked, step)) return;
  transaction.annotate(own, { booked: including(booked, step) });
  for (const run of runs) {
    transaction.annotate(
      run,
      { spend: withMore(run.metadata?.spend ?? [], spend) },
      RUN_EVENTS.progress,
    );
  }
}

function withMore(before: SpendDocument[], spend: SpendDocument): SpendDocument[] {
  const same = before.find(
    ({ service, billing }) => service === spend.service && billing === spend.billing,
  );
  const after = same ? before.with(before.indexOf(same), added(same, spend)) : [...before, spend];
  if (
    [after, ...after.map(({ units }) => Object.keys(units))].some((all) => all.length > MOST_NAMES)
  ) {
    throw failedPrecondition(
      `A run's spend can name ${MOST_NAMES} services, and as many units of each.`,
    );
  }
  return after;
}

function added(sum: SpendDocument, more: SpendDocument): SpendDocument {
  const units = Object.entries(more.units).map(([unit, count]) => [
    unit,
    sumOf(ownMember(sum.units, unit) ?? 0, count),
  ]);
  const costUsd = sumOf(sum.costUsd, more.costUsd);
  return { ...sum, costUsd, units: { ...sum.units, ...Object.fromEntries(units) } };
}
