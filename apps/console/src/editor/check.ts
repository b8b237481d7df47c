import { checkDefinition } from '@penstock/graph';
import type { Json } from '@penstock/json';
import { DEFAULT_LIMITS } from '@penstock/validation';

/** The console does not know how many nodes the operator allows, so only the server checks that. */
const LIMITS = { ...DEFAULT_LIMITS, maxNodes: Infinity };

export function checkDraft(definition: Json | undefined, gate = false) {
  return checkDefinition(definition ?? null, { limits: LIMITS, gate });
}

export type Check = ReturnType<typeof checkDraft>;

/** What the page sends to the web worker, which answers with a `Check`. */
export interface CheckRequest {
  /** As text, because a copy of an object would lose the digits of its long numbers. */
  definitionJson: string;
  gate: boolean;
}
