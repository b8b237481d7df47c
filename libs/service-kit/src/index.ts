export { requirePermission, type Call, type MemberCall } from './auth/call';
export { hashToken, type ResolveToken } from './auth/guard';
export { Bus } from './bus/bus';
export { consumeEvents, type Delivery } from './bus/consumer';
export { Outbox, type ShrinkEvent } from './bus/outbox';
export { Directory, type DirectoryCache } from './clients/directory';
export { connectTo, forwarding, asService } from './clients/peer';
export { ConfigError, readConfig, setting, type Environment } from './config/config';
export { Database, databaseSettings, migrate, type Schema } from './database/database';
export { firstIdAt, idMaker, timeOfId } from './database/ids';
export { ForwardMigration } from './database/migration';
export { CREATE_JOBS_TABLE } from './database/queue';
export { Closers } from './lifecycle/closers';
export { repeat, type Loop } from './lifecycle/repeat';
export { checked } from './requests/checked';
export {
  isListed,
  matchesHost,
  parseHostPattern,
  portOf,
  type HostPattern,
} from './requests/hosts';
export { maskedFields } from './requests/masks';
export { pageOf, readPage, type Page } from './requests/paging';
export { parsePayload, readDefinition } from './requests/payloads';
export { hostServices, type Host } from './server/host';
export { isGone, listen, type NodeResponse } from './server/listener';
export { sendError, type HttpAnswer, type HttpCall, type HttpRoute } from './server/rest';
export { memberService, rpcService } from './server/rpc';
export {
  createContext,
  type Service,
  type ServiceContext,
  type ServiceDefinition,
} from './server/service';
export { childTrace, traceHeaders, traceIdOf, type Trace } from './telemetry/trace';
