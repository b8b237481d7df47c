import type { Draft } from '../admission/admission';
import { chainAfter, isDryBelow, traceOf, type RunIdentity } from '../store/run';
import { inheritedFrom } from '../store/surfaces';

/** What a child has from its parent, whether a node, a helper or one of Restate's clients starts it. */
export function inheritanceOf(parent: RunIdentity) {
  const { id, organizationId, concurrencyGroup, spec } = parent;
  const { organizationName, startedBy, subject, correlationId } = spec;
  return {
    organizationId,
    organizationName,
    startedBy,
    subject,
    correlationId,
    trace: traceOf(parent),
    parent: {
      id,
      lanes: [...(spec.parent?.lanes ?? []), ...(concurrencyGroup ? [concurrencyGroup] : [])],
    },
    chain: chainAfter(id, spec.chain),
    surfaces: inheritedFrom(parent),
    isDry: isDryBelow(parent),
    unattended: false,
  } satisfies Partial<Draft>;
}
