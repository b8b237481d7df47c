import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../paths';
import { WORKSPACE } from './workspace';

const FILES = [
  'common/v1/access',
  'common/v1/run',
  'executor/v1/gate',
  'executor/v1/events',
  'executor/v1/runs',
];

/** protoc's arguments for the protos that the clients' README lists. They are copied, so no other is in reach. */
export function clientProtos(): string[] {
  const folder = join(WORKSPACE.folder, 'proto');
  const files = FILES.map((name) => `penstock/${name}.proto`);
  for (const file of files) cpSync(join(ROOT, 'proto', file), join(folder, file));
  return [`--proto_path=${folder}`, ...files];
}
