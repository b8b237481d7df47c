// The pipelines that every worker serves beside its authors'.

/** A turn, a tool call or an answer in a chat is a run of it. */
export const AGENT_PIPELINE = 'agent';

/** A round of proposing a change is a run of it. */
export const CYCLE_PIPELINE = 'cycle';

/** A call of a scenario's `measure` is a run of it. A worker serves it only if a scenario has one. */
export const MEASURE_PIPELINE = 'penstock-measure';

export const BUILT_IN_PIPELINES = [AGENT_PIPELINE, CYCLE_PIPELINE, MEASURE_PIPELINE];
