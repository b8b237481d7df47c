import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { toolsFolder, unpackFromApt } from '@penstock/local-stack';
import { ROOT } from '../paths';
import { clientProtos } from './client-protos';
import { pythonClient } from './python';
import { WORKSPACE } from './workspace';

const NAME = 'go-grpc';
const PACKAGES = [
  'golang-1.24-go',
  'golang-1.24-src',
  'golang-google-grpc-dev',
  'golang-google-protobuf-dev',
  'golang-google-genproto-dev',
  'golang-github-golang-protobuf-1-5-dev',
  'golang-golang-x-net-dev',
  'golang-golang-x-sys-dev',
  'golang-golang-x-text-dev',
  'protoc-gen-go',
  'protoc-gen-go-grpc',
];

const root = join(toolsFolder(), NAME);

/** The example client, once it has been built. */
export const GO_CLIENT = join(WORKSPACE.folder, 'go-client');

/**
 * Builds the example as its README does, but with Debian 13's libraries, so that it needs no proxy of
 * Go's. protoc is the one that came with Python's gRPC.
 */
export function prepareGo(): void {
  const isThere = () => existsSync(root);
  if (!isThere()) unpackFromApt(NAME, PACKAGES, { release: 'trixie', isThere });
  const goPath = join(WORKSPACE.folder, 'go');
  const module = join(goPath, 'src/penstock');
  cpSync(join(ROOT, 'examples/clients/go'), module, { recursive: true });

  const plugins = ['go', 'go-grpc'].flatMap((name) => [
    `--plugin=${root}/usr/bin/protoc-gen-${name}`,
    `--${name}_out=module=penstock:${module}`,
  ]);
  execFileSync('protoc', [...plugins, ...clientProtos()], {
    env: pythonClient(),
    stdio: 'inherit',
  });
  const env = {
    GO111MODULE: 'off',
    CGO_ENABLED: '0',
    GOPATH: [goPath, join(root, 'usr/share/gocode')].join(delimiter),
    GOCACHE: join(root, 'cache'),
  };
  const go = join(root, 'usr/lib/go-1.24/bin/go');
  execFileSync(go, ['build', '-o', GO_CLIENT], { cwd: module, env, stdio: 'inherit' });
}
