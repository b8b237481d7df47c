export { Code, ConnectError } from '@connectrpc/connect';
export { RunStatus, type Event, type Run } from '@penstock/api';
export type { BlobRef } from '@penstock/api/blobs';
export type { EmittedEvent, NewEvent, NewMeasure, Payload, StatusEntry, Subject } from './events';
export { Outbox, type OutboxOptions, type Queryable } from './outbox';
export type { CallOptions, KnownRun } from './calls';
export type { GateResult, RuleViolation } from './gates';
export { Penstock, type PenstockOptions } from './penstock';
