// The cluster's tests have no network, so this fetches and builds what they need beforehand.
import { chmodSync, copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureInstalled } from '@penstock/local-stack';
import { writeCertificate } from '../certificates';
import { ROOT } from '../paths';
import { prepareGo } from './go';
import { buildImage } from './image';
import { ofKind, render } from './manifests';
import { namesOf } from './network';
import { preparePython } from './python';
import { COMPOSE, KUBECTL, pathOf, PGBOUNCER, PROMTOOL, RECENT_NATS } from './tools';
import { WORKSPACE } from './workspace';

for (const program of [KUBECTL, COMPOSE, PGBOUNCER, PROMTOOL, RECENT_NATS]) {
  ensureInstalled(program, console.log);
}
preparePython();
console.log('Building the Go client…');
prepareGo();

console.log("Building the image's files…");
buildImage();

// They are copied, since a pod's user may not be able to reach where they lie.
const programs = {
  node: process.execPath,
  'nats-server': pathOf(RECENT_NATS),
  'restate-server': join(
    ROOT,
    `node_modules/@restatedev/restate-server-linux-${process.arch}/bin/restate-server`,
  ),
};
chmodSync(WORKSPACE.folder, 0o755);
mkdirSync(WORKSPACE.programs);
for (const [name, path] of Object.entries(programs)) {
  copyFileSync(path, join(WORKSPACE.programs, name));
}

const services = ofKind(render('overlays/demo'), 'Service');
await writeCertificate(WORKSPACE.tls, ['localhost', ...services.flatMap((each) => namesOf(each))]);
writeFileSync(WORKSPACE.hosts, '127.0.0.1 localhost\n');
