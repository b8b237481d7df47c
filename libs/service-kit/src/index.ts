export {
  asMemberCall,
  isHiddenFrom,
  requirePermission,
  soleStarterFor,
  type Call,
  type MemberCall,
} from './auth/call';
export {
  hashToken,
  strangerMessage,
  tokenIn,
  unauthenticated,
  validHolder,
  type ResolveToken,
} from './auth/guard';
export { Bus } from './bus/bus';
export { eachReadable, followEach } from './bus/each-readable';
export { consumeEvents, type Delivery } from './bus/consumer';
export { Outbox, type ShrinkEvent } from './bus/outbox';
export { changeMadeEvent } from './bus/change-made';
export { Tails, type Place } from './bus/tails';
export {
  packEvents,
  unpackEvents,
  type NewEvent,
  type ReceivedEvent,
  type TracedEvent,
} from './bus/batches';
export { eventTypeOf, readStreamRetentionMs, type Message } from './bus/stream';
export { Directory, type DirectoryCache, type ResolvePeople } from './clients/directory';
export { connectTo, forwarding, asService, peerOf, type Peer } from './clients/peer';
export { ConfigError, readConfig, setting, type Environment } from './config/config';
export { Database, databaseSettings, migrate, type Schema } from './database/database';
export { Cipher } from './database/cipher';
export { Keyring, readKeys } from './database/keyring';
export { countByKey, resealColumn, type SealedColumn } from './database/sealed';
export { derivedId, firstIdAt, idMaker, timeOfId } from './database/ids';
export { ForwardMigration } from './database/migration';
export { Batcher, gather, SizedBatcher } from './database/batcher';
export { isDeadlock } from './database/faults';
export { preferIndexes, rangeRemover, rowRemover, scanRange } from './database/remover';
export { filtering, givenRows, type Columns } from './database/rows';
export { anyId, execute, type Pipeline, type Statement } from './database/statements';
export { CREATE_JOBS_TABLE, Queue, type Job } from './database/queue';
export { workOn } from './database/queue-worker';
export { Egress, EgressDenied, requireListed } from './egress/egress';
export { decode } from './encoding/decode';
export { encode } from './encoding/encode';
export { Closers } from './lifecycle/closers';
export { IDLE_PAUSE_MS, repeat, type Loop } from './lifecycle/repeat';
export { repeatSweep } from './lifecycle/retention';
export { LARGE_BODY_BYTES } from './load/load-control';
export { checked } from './requests/checked';
export { isListed, parseHostPattern, portOf, withoutBrackets } from './requests/hosts';
export { etagOf, newEtag, requireEtag } from './requests/etags';
export { maskedFields } from './requests/masks';
export { pageOf, readPage, type Page } from './requests/paging';
export { parsePayload, payloadTooLarge } from './requests/payloads';
export { hostServices, type Host } from './server/host';
export { isGone, listen, type NodeRequest, type NodeResponse } from './server/listener';
export { sendBody, sendError } from './server/replies';
export type { HttpAnswer, HttpCall, HttpRoute, SignedCall, StreamedCall } from './server/rest';
export { memberService, rpcService } from './server/rpc';
export {
  createContext,
  takeTurn,
  type Service,
  type ServiceContext,
  type ServiceDefinition,
} from './server/service';
export {
  childTrace,
  NO_TRACE,
  traceFrom,
  traceHeaders,
  traceIdOf,
  type Trace,
  type TraceHeaders,
} from './telemetry/trace';
export { startTracing } from './telemetry/tracing';
export {
  consumerSpanOf,
  errorTypeOf,
  httpClientAttributes,
  markFailed,
  markStatus,
  rpcAttributes,
  serverAttributes,
} from './telemetry/conventions';
export { lostSpanCounter } from './telemetry/metrics';
export { newSpanId } from './telemetry/ids';
export { traceAt, type SharedAttributes, type Spans, type SpanTemplate } from './telemetry/spans';
export { timesSchema } from './time/times';
export { Timetable } from './time/timetable';
export { egressPolicySetting, type EgressPolicy } from './egress/policy';
export { fingerprintOf } from './auth/lookup-limit';
export { DataKey, isSealed } from './redaction/data-key';
export { parseRedactionPath } from './redaction/paths';
export { Redactor } from './redaction/redactor';
export { Redactors } from './clients/redactors';
export { Scrubber } from './redaction/scrubber';
export { loadOptional, MissingPackage } from './lifecycle/optional-package';
