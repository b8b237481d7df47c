import type { Draft } from '../admission/admission';
import { chainAfter, isDryBelow, traceOf, type RunIdentity } from '../store/run';
import { inheritedFrom } from '../store/surfaces';

/** What a child has from its parent, whether a node, a helper or one of Restate's clients starts it. */
export function inheritanceOf(parent: RunIdentity) {
  const { id, organizationId, lane, facts } = parent;
  const { organizationName, startedBy, subject, correlationId } = facts;
  return {
    organizationId,
    organizationName,
    startedBy,
    subject,
    correlationId,
    trace: traceOf(parent),
    parent: { id, lanes: [...(facts.parent?.lanes ?? []), ...(lane ? [lane] : [])] },
    chain: chainAfter(id, facts.chain),
    surfaces: inheritedFrom(parent),
    isDry: isDryBelow(parent),
    unattended: false,
  } satisfies Partial<Draft>;
}
