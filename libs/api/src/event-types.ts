/** The type of the event that a run's end gives, by its status. */
export const RUN_ENDED_EVENTS = {
  SUCCEEDED: 'pipeline:run.completed',
  FAILED: 'pipeline:run.failed',
  CANCELLED: 'pipeline:run.cancelled',
} as const;

export const REGISTRY_CHANGED_EVENT = 'registry:changed';

/** The action of the change that removes a pipeline, and with it its history. */
export const PIPELINE_DELETED = 'pipeline.deleted';
