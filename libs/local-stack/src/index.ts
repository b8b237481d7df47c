export { DataFolder, type Credentials, type DevFile } from './data-folder';
export { StackError } from './errors';
export { unpackFromApt } from './programs/apt';
export { ensureInstalled } from './programs/install';
export {
  environmentBelow,
  NATS,
  POSTGRES,
  requireInstallation,
  toolsFolder,
  type Installation,
  type Program,
} from './programs/locate';
export { Child, waitUntil } from './processes/child';
export { startNats } from './nats';
export { isPortFree, LOOPBACK, reservePort } from './ports';
export { startPostgres } from './postgres';
export { ensureIdentity, identityKeyOf, newIdentityPem, startRestate } from './restate';
export { identityOf } from './processes/identity';
