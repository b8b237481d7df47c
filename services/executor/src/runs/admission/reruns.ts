import { parseOwnJson } from '@penstock/json';
import { scenarioOf } from '../../shared/catalog/compile';
import { isWorkflowRun, type Run } from '../store/run';
import type { RealInput } from '../store/sealed';
import type { Draft } from './admission';

/** A run on the whole stored input of another. It has no parent, and starts a chain of its own. */
export function rerunOf(
  { id, organizationId, spec }: Run,
  { inputJson, event, redactor }: RealInput,
  anew: Pick<Draft, 'pipeline' | 'cause' | 'trace' | 'rerunBy'>,
): Draft {
  const { organizationName, startedBy, subject, correlationId, due, unattended } = spec;
  const { code, trigger, isDry } = spec;
  return {
    organizationId,
    organizationName,
    startedBy,
    subject,
    correlationId,
    event,
    due,
    unattended,
    isDry,
    surfaces: { invocation: spec.surfaces?.invocation, thread: spec.surfaces?.thread },
    // A workflow's id runs once, so it gets a new one.
    ...(code && !isWorkflowRun(code) && { aim: { handler: code.handler, key: code.key ?? '' } }),
    ...(scenarioOf(anew.pipeline) && { trigger }),
    input: parseOwnJson(inputJson),
    inputJson,
    redactor,
    rerunOf: id,
    ...anew,
  };
}
