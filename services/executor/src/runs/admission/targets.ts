import { failedPrecondition, invalid, invalidField, MAIN_HANDLER } from '@penstock/api';
import { isJsonObject, LosslessJson, printJson, type Json } from '@penstock/json';
import { unknownName } from '@penstock/validation';
import type { CompiledCode, CompiledPipeline } from '../../shared/catalog/compile';
import type { CodeTarget } from '../store/run';

/** Where in a pipeline a run is to start. */
export interface Aim {
  handler?: string | undefined;
  key?: string | undefined;
}

/**
 * Refuses what the pipeline cannot start. Gives nothing for a graph. `freshId` is the id of a
 * workflow for which none was asked.
 */
export function targetOf(
  pipeline: CompiledPipeline,
  aim: Aim,
  input: Json,
  freshId: string,
): CodeTarget | undefined {
  const name = aim.handler || MAIN_HANDLER;
  if (!pipeline.code) {
    checkGraphStart(name, aim, input);
    if (pipeline.scenario) checkInput(pipeline.scenario, name, input);
    return undefined;
  }

  const { kind, handlers, targetKey } = pipeline.code;
  const handler = handlers.find((each) => each.name === name);
  if (!handler) {
    throw invalidField(
      'handler',
      unknownName(
        'handler',
        name,
        handlers.map((each) => each.name),
      ),
    );
  }
  if (handler.private) {
    throw failedPrecondition(`Only other pipelines may call "${name}" of "${pipeline.key}".`);
  }
  if (kind === 'service' && aim.key) {
    throw invalidField('targetKey', `"${pipeline.key}" is a service, which takes no key.`);
  }
  const fallback = { service: null, object: targetKey, workflow: handler.shared ? null : freshId };
  const key = aim.key || fallback[kind];
  if (kind !== 'service' && !key) {
    const what = kind === 'object' ? 'an object, and needs a key' : 'a workflow. Give its id';
    throw invalidField('targetKey', `"${pipeline.key}" is ${what}.`);
  }

  checkInput(pipeline, name, input);
  return { kind, handler: name, key };
}

function checkInput(pipeline: CompiledCode, handler: string, input: Json): void {
  const check = pipeline.inputCheck(handler);
  if (!check) return;
  const text = printJson(input);
  const asNumbers = check(JSON.parse(text));
  if (asNumbers.length === 0) return;
  // An integer past 2^53 also fits where the schema asks for a string.
  const asStrings = check(JSON.parse(JSON.stringify(new LosslessJson().parse(text), digitsOf)));
  const violations = asNumbers.filter(({ path }) => asStrings.some((each) => each.path === path));
  if (violations.length > 0) throw invalid(violations);
}

const digitsOf = (_: string, value: unknown) => (typeof value === 'bigint' ? String(value) : value);

function checkGraphStart(handler: string, { key }: Aim, input: Json): void {
  if (handler !== MAIN_HANDLER) {
    throw invalidField('handler', `A graph has only the handler "${MAIN_HANDLER}".`);
  }
  if (key) throw invalidField('targetKey', 'A graph takes no key.');
  if (!isJsonObject(input)) throw invalidField('input', 'The input must be a JSON object.');
}
