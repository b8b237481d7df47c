// npm run test:apiserver, with kube-apiserver and etcd on the PATH.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Child } from '@penstock/local-stack';
import { runCli, useParts } from '@penstock/test-harness';
import { KUBECTL, render, runTool, WORKSPACE } from '@penstock/test-harness/cluster';

const inWorkspace = (name) => join(WORKSPACE.folder, name);
const token = randomUUID();

function kubectl(args, input) {
  const flags = [
    '--kubeconfig=/dev/null',
    '--server=https://localhost:6443',
    `--token=${token}`,
    `--certificate-authority=${WORKSPACE.tls}/tls.crt`,
    `--cache-dir=${inWorkspace('cache')}`,
  ];
  // A pod that its namespace's security standard would refuse is only a warning on a Deployment.
  return runTool(KUBECTL, [...flags, '--warnings-as-errors', ...args], input);
}

// A StatefulSet of one overlay cannot be changed into the other's, so each gets a server of its own.
describe.each(readdirSync('k8s/overlays'))('%s', (overlay) => {
  const keep = useParts();
  const start = (name, args) =>
    keep(new Child(name, args, { name, logFile: inWorkspace(`${name}.log`) }));

  beforeAll(async () => {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(inWorkspace('accounts.pem'), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(inWorkspace('tokens.csv'), `${token},admin,admin,system:masters\n`);
    const etcd = start('etcd', [`--data-dir=${inWorkspace(`etcd-${overlay}`)}`]);
    await etcd.ready(async () => (await fetch('http://127.0.0.1:2379/health')).ok);
    const server = start('kube-apiserver', [
      '--etcd-servers=http://127.0.0.1:2379',
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=192.0.2.0/24',
      '--service-account-issuer=https://localhost',
      `--service-account-key-file=${inWorkspace('accounts.pem')}`,
      `--service-account-signing-key-file=${inWorkspace('accounts.pem')}`,
      `--token-auth-file=${inWorkspace('tokens.csv')}`,
      `--tls-cert-file=${WORKSPACE.tls}/tls.crt`,
      `--tls-private-key-file=${WORKSPACE.tls}/tls.key`,
    ]);
    const headers = { authorization: `Bearer ${token}` };
    await server.ready(async () => (await fetch('https://localhost:6443/readyz', { headers })).ok);
  });

  test.each([`overlays/${overlay}`, 'worker'])('a real API server takes %s, twice', (folder) => {
    const apply = () => kubectl(['apply', '--validate=strict', '-k', `k8s/${folder}`]);
    expect(apply().match(/ created$/gm)).toHaveLength(render(folder).length);
    expect(apply()).not.toContain('created');
  });

  test('it takes the credentials once, and does not let new ones replace them', async () => {
    const { stdout } = await runCli(['credentials']);
    const create = () => kubectl(['create', '-n', 'penstock', '-f', '-'], stdout);
    expect(create()).toBe('secret/penstock created\n');
    expect(create).toThrow('already exists');
  });
});
