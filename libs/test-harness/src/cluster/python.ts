import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { environmentBelow, toolsFolder, unpackFromApt } from '@penstock/local-stack';
import { ROOT } from '../paths';
import { clientProtos } from './client-protos';
import { WORKSPACE } from './workspace';

const NAME = 'python-grpc';
const PACKAGES = [
  'python3-grpcio',
  'python3-protobuf',
  'protobuf-compiler',
  'protobuf-compiler-grpc',
  'libprotobuf-dev',
];

const root = join(toolsFolder(), NAME);
const stubs = join(WORKSPACE.folder, 'python');

/** The environment in which Debian's `python3` runs the example client. */
export function pythonClient(): Record<string, string> {
  const modules = [
    join(root, 'usr/lib/python3/dist-packages'),
    stubs,
    join(ROOT, 'examples/clients/python'),
  ];
  return {
    ...environmentBelow(root),
    PATH: [join(root, 'usr/bin'), '/usr/bin'].join(delimiter),
    PYTHONPATH: modules.join(delimiter),
    PYTHONDONTWRITEBYTECODE: '1',
  };
}

/** Installs Debian's gRPC for Python, and generates the stubs as the example's README does. */
export function preparePython(): void {
  const isThere = () => existsSync(root);
  if (!isThere()) unpackFromApt(NAME, PACKAGES, { isThere });
  mkdirSync(stubs);
  const args = [
    `--plugin=protoc-gen-grpc_python=${root}/usr/bin/grpc_python_plugin`,
    `--python_out=${stubs}`,
    `--grpc_python_out=${stubs}`,
    ...clientProtos(),
  ];
  execFileSync('protoc', args, { env: pythonClient(), stdio: 'inherit' });
}
