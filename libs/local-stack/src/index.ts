export { DataFolder, type Credentials, type DevFile } from './data-folder';
export { StackError } from './errors';
export { installMissing } from './programs/install';
export { Child, waitUntil } from './processes/child';
export { startNats } from './nats';
export { startPostgres } from './postgres';
