import { closedObject, literal, oneOf } from '@penstock/validation';
import { retrySchema } from './retry';

/** The node types that have an effect, and that need no branches. */
export const UNDO_TYPES = [
  'http-request',
  'grpc-request',
  'call-pipeline',
  'notify',
  'emit-event',
  'set-status',
  'apply-order-status',
];

export const undoShape = {
  type: oneOf('type of undo', UNDO_TYPES),
  config: literal.optional(),
  retry: retrySchema.optional(),
};

export const undoSchema = closedObject(undoShape);

const SUFFIX = ':undo';

/** The id under which the undo of a node is recorded. */
export const undoIdOf = (fullId: string) => fullId + SUFFIX;

export const isUndoId = (nodeId: string) => nodeId.endsWith(SUFFIX);
