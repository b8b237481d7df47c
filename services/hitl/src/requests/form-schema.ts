import { invalidField, type Request, type RequestSpec } from '@penstock/api';
import { ENGINE_WIDGETS } from '@penstock/graph';
import { isJsonObject, parseJson, printJson } from '@penstock/json';
import { type Limits } from '@penstock/validation';
import type { EntityManager } from 'typeorm';
import { fitting, schemaFault } from './data-schema';
import { engineInputOf } from './widget-parts';

// Penstock's own form shows the schema that is in its input, if there is one.

/** Refuses the input or the state of a widget whose form could check no submit. */
export function requireFormSchema(spec: RequestSpec, inputJson: string, path: string): void {
  const schemaJson = spec.kind === 'widget' && isForm(spec) && schemaIn(inputJson);
  const fault = schemaJson && schemaFault(schemaJson);
  if (fault) throw invalidField(`${path}.schema`, fault);
}

/** Gives what a page has submitted, if that fits the form which the page shows. */
export async function fittingForm(
  sql: EntityManager,
  { id, spec }: Request,
  dataJson: string,
  limits: Limits,
): Promise<string> {
  const own = isForm(spec) ? schemaIn(await engineInputOf(sql, id)) : '';
  // A stored request or graph can hold a schema that is none, and must still be answerable.
  const schemaJson = own && !schemaFault(own) ? own : '';
  return fitting({ kind: 'widget', schemaJson }, dataJson, limits);
}

function isForm(spec: RequestSpec | undefined): boolean {
  return spec?.widget?.file === ENGINE_WIDGETS.form;
}

function schemaIn(inputJson: string | undefined): string {
  const input = parseJson(inputJson || 'null');
  return isJsonObject(input) && input.schema ? printJson(input.schema) : '';
}
