import { DEFAULT_ALIASES, isGate, LIFECYCLE_EVENTS } from '@penstock/api';
import { ownMember } from '@penstock/json';
import { unknownName } from '@penstock/validation';
import type { EntityManager } from 'typeorm';
import { contenders, type PipelineRow } from '../catalog/pipelines';
import { Organizations } from '../organizations/store';

const SHADOWED_NAMED = 5;
const GATE_IS_NOT_HELD = 'A hold keeps only durable runs queued. Gate calls are still answered.';

/** Why a pipeline, or another on its trigger, may not run when its author expects it to. */
export async function triggerWarnings(sql: EntityManager, row: PipelineRow): Promise<string[]> {
  if (!row.enabled || row.codeState) return [];
  const ofHold = row.held && isGate(row) ? [GATE_IS_NOT_HELD] : [];
  return [...(await neverFired(sql, row)), ...(await shadowing(sql, row)), ...ofHold];
}

async function neverFired(sql: EntityManager, { organizationId, trigger }: PipelineRow) {
  if (trigger.startsWith('pipeline:') && !LIFECYCLE_EVENTS.includes(trigger)) {
    return [unknownName('lifecycle event', trigger, LIFECYCLE_EVENTS)];
  }
  if (!trigger.startsWith('event.')) return [];
  const type = trigger.slice('event.'.length);
  const { eventAliases } = await sql.findOneByOrFail(Organizations, { id: organizationId });
  const alias = ownMember({ ...DEFAULT_ALIASES, ...eventAliases }, type) ?? trigger;
  return alias === trigger ? [] : [`Publishing ${type} fires "${alias}", and not this trigger.`];
}

async function shadowing(sql: EntityManager, row: PipelineRow): Promise<string[]> {
  const [winner, ...others] = await contenders(
    sql,
    row.organizationId,
    row.trigger,
    SHADOWED_NAMED + 1,
  );
  if (!winner || others.length === 0) return [];
  const shadowed = winner.id === row.id ? others : [row];
  const keys = shadowed.map(({ key }) => `"${key}"`).join(', ');
  return [
    `Several enabled graphs have the trigger "${row.trigger}". ` +
      `Only "${winner.key}" runs, since its key is the smallest; ${keys} will not.`,
  ];
}
