import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { PUBLIC_SERVICES } from '@penstock/api';
import {
  allows,
  faultsIn,
  ofKind,
  OUTSIDE,
  podsOf,
  render,
  renderWith,
  WORKSPACE,
} from '@penstock/test-harness/cluster';

const OVERLAYS = readdirSync('k8s/overlays').map((name) => `overlays/${name}`);
const SERVICES = ['gate', 'hitl', 'notifier', 'observability', 'pipeline-registry', 'runner'];

const namesOf = (manifests) => manifests.map(({ metadata }) => metadata.name);

test.each(['base', ...OVERLAYS, 'worker'])(
  '%s has only the keys and types that Kubernetes knows',
  (folder) => {
    expect(faultsIn(render(folder))).toEqual([]);
  },
);

test("so has the TLS component, but for Traefik's own kind", () => {
  const manifests = renderWith('overlays/production', { components: ['components/tls'] });
  expect(faultsIn(manifests.filter(({ kind }) => kind !== 'ServersTransport'))).toEqual([]);
});

describe('production, with the components that its file lists turned on,', () => {
  const copy = join(WORKSPACE.folder, 'k8s');
  cpSync('k8s', copy, { recursive: true });
  const file = join(copy, 'overlays/production/kustomization.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replaceAll(/^# (components:|  - )/gm, '$1'));
  const manifests = render(relative('k8s', join(copy, 'overlays/production')));

  test("has Gateway API's routes for all that the Ingress exposes", () => {
    const [{ spec: ingress }] = ofKind(render('overlays/production'), 'Ingress');
    const exposed = ingress.rules[0].http.paths.map(
      ({ path, backend }) => `${path} ${backend.service.name}`,
    );
    const routed = (kind, pathOf) => {
      const [{ spec }] = ofKind(manifests, kind);
      const paths = spec.rules.flatMap(({ matches, backendRefs }) =>
        matches.map((match) => `${pathOf(match)} ${backendRefs[0].name}`),
      );
      return [spec.hostnames, paths];
    };
    expect(ofKind(manifests, 'Ingress')).toEqual([]);
    expect(routed('HTTPRoute', ({ path }) => path.value)).toEqual([
      ['penstock.example.com'],
      exposed,
    ]);
    expect(routed('GRPCRoute', ({ method }) => `/${method.service}`)).toEqual([
      ['grpc.penstock.example.com'],
      exposed.filter((path) => path.includes('.')),
    ]);
  });

  // These addresses are only compared with the policies' ranges.
  test('gives Restate an account, and lets it alone fetch credentials for that', () => {
    const pods = podsOf(manifests);
    const reaching = (address) =>
      pods
        .filter((from) => allows(manifests, { from, to: { address }, port: 80 }))
        .map(({ name }) => name);
    expect(['169.254.170.23', 'fd00:ec2::23', '169.254.0.1'].map(reaching)).toEqual([
      ['restate'],
      ['restate'],
      [],
    ]);
    const accounts = pods.flatMap(({ spec }) => spec.serviceAccountName ?? []);
    expect([accounts, namesOf(ofKind(manifests, 'ServiceAccount'))]).toEqual([
      ['restate'],
      ['restate'],
    ]);
    expect(faultsIn(ofKind(manifests, 'ServiceAccount'))).toEqual([]);
  });
});

test.each([
  ['/spec/template/spec/containers/0/readynessProbe', {}, 'readynessProbe'],
  ['/spec/template/spec/containers/0/securityContext/capabilities/dorp', [], 'dorp'],
  ['/spec/replicas', 'two', "'string' is not assignable to type 'number'"],
])('a patch of %s is refused', (path, value, fault) => {
  const patch = JSON.stringify([{ op: 'add', path, value }]);
  const manifests = renderWith('overlays/demo', {
    patches: [{ target: { kind: 'Deployment', name: 'gate' }, patch }],
  });
  expect(faultsIn(manifests)).toEqual([expect.stringMatching(`^Deployment gate: .*${fault}`)]);
});

describe.each(OVERLAYS)('%s, with a worker', (overlay) => {
  const manifests = [...render(overlay), ...render('worker')];
  const pods = podsOf(manifests);
  const podNamed = (name) => pods.find((pod) => pod.name === name);
  const isDemo = overlay.endsWith('demo');

  test('holds no credentials', () => {
    expect(ofKind(manifests, 'Secret')).toEqual([]);
    expect(JSON.stringify(ofKind(manifests, 'ConfigMap'))).not.toMatch(
      /_KEY|PASSWORD|DATABASE_URL/,
    );
  });

  test.each(pods.map(({ name }) => name))('%s is confined, and declares its resources', (name) => {
    const { spec, container } = podNamed(name);
    expect(spec).toMatchObject({
      automountServiceAccountToken: false,
      securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    });
    expect(container).toMatchObject({
      securityContext: {
        readOnlyRootFilesystem: true,
        allowPrivilegeEscalation: false,
        capabilities: { drop: ['ALL'] },
      },
      resources: {
        requests: { cpu: expect.any(String), memory: expect.any(String) },
        limits: { memory: expect.any(String) },
      },
    });
  });

  test.each([...SERVICES, 'worker'])('%s has three probes, a budget and an autoscaler', (name) => {
    const { container, labels } = podNamed(name);
    expect(container).toMatchObject({
      startupProbe: { tcpSocket: {} },
      readinessProbe: { httpGet: { path: '/readyz' } },
      livenessProbe: { httpGet: { path: '/healthz' } },
    });
    const specOf = (kind) =>
      ofKind(manifests, kind).find(({ metadata }) => metadata.name === name).spec;
    expect(labels).toMatchObject(specOf('PodDisruptionBudget').selector.matchLabels);
    expect(specOf('HorizontalPodAutoscaler').scaleTargetRef).toMatchObject({
      kind: 'Deployment',
      name,
    });
  });

  test('the policies allow these calls between pods, and no others', () => {
    const common = ['jaeger:4318', 'nats:4222', ...(isDemo ? ['postgres:5432'] : [])];
    const calling = (...names) =>
      [...common, ...names.map((name) => (name.includes(':') ? name : `${name}:7400`))]
        .map(String)
        .toSorted();
    const callsOf = (from) =>
      pods.flatMap((to) =>
        to.container.ports
          .filter(({ containerPort: port }) => allows(manifests, { from, to, port }))
          .map(({ containerPort }) => `${to.name}:${containerPort}`),
      );
    expect(Object.fromEntries(pods.map((from) => [from.name, callsOf(from).toSorted()]))).toEqual({
      gate: calling('observability', 'pipeline-registry'),
      runner: calling(
        'notifier',
        'hitl',
        'observability',
        'pipeline-registry',
        'restate:8080',
        'restate:9070',
      ),
      notifier: calling('hitl', 'observability', 'pipeline-registry'),
      hitl: calling('pipeline-registry', 'restate:8080'),
      observability: calling('pipeline-registry'),
      'pipeline-registry': calling(),
      worker: ['runner:7400'],
      restate: [...(isDemo ? [] : ['restate:5122']), 'runner:7401', 'worker:7402'],
      nats: isDemo ? [] : ['nats:6222'],
      jaeger: [],
      ...(isDemo && { postgres: [] }),
    });
  });

  test('another namespace reaches the services only if it is labelled, and never Restate', () => {
    const reachedBy = (from) =>
      pods
        .filter((to) =>
          to.container.ports.some(({ containerPort: port }) =>
            allows(manifests, { from, to, port }),
          ),
        )
        .map(({ name }) => name)
        .toSorted();
    const { namespace } = podNamed('worker');
    expect(reachedBy({ namespace: 'default', labels: podNamed('runner').labels })).toEqual([]);
    expect(reachedBy({ namespace, labels: podNamed('runner').labels })).toEqual(
      [...SERVICES, 'jaeger'].toSorted(),
    );
    expect(
      reachedBy({ namespace: 'traefik', labels: { 'app.kubernetes.io/name': 'traefik' } }),
    ).toEqual(SERVICES);
  });

  test("only those that call others' servers get out, and none to a private range", () => {
    const reaching = (to) =>
      pods.filter((from) => allows(manifests, { from, to, port: 443 })).map(({ name }) => name);
    expect(reaching(OUTSIDE)).toEqual([
      ...(isDemo ? [] : ['restate']),
      'gate',
      'notifier',
      'pipeline-registry',
      'runner',
      'worker',
    ]);
    // These are only compared with the policies' ranges.
    expect(['10.0.0.1', '169.254.0.1'].flatMap((address) => reaching({ address }))).toEqual([]);
  });

  test('every pod reaches a DNS server that is no pod', () => {
    const cut = pods.filter(
      (from) => !allows(manifests, { from, to: { address: '169.254.20.10' }, port: 53 }),
    );
    expect(cut.map(({ name }) => name)).toEqual([]);
  });

  test('it works with IPv6 alone, and NATS knows its memory limit', () => {
    const single = ofKind(manifests, 'Service').filter(
      ({ spec }) => spec.ipFamilyPolicy !== 'PreferDualStack',
    );
    expect(namesOf(single)).toEqual(isDemo ? ['postgres'] : []);
    const database = isDemo ? podNamed('postgres') : { address: '2001:db8::1' };
    expect(allows(manifests, { from: podNamed('hitl'), to: database, port: 5432 })).toBe(true);
    expect(podNamed('nats').container.env).toContainEqual({ name: 'GOMEMLIMIT', value: '900MiB' });
  });

  test('the Ingress ends TLS, and exposes the public API and nothing else', () => {
    const [{ spec }] = ofKind(manifests, 'Ingress');
    const [{ data }] = ofKind(manifests, 'ConfigMap').filter(
      (each) => each.data.PENSTOCK_PUBLIC_URL,
    );
    const { host } = new URL(data.PENSTOCK_PUBLIC_URL);
    expect(spec).toMatchObject({
      ingressClassName: 'traefik',
      tls: [{ hosts: [host] }],
      rules: [{ host }],
    });
    expect(spec.defaultBackend).toBeUndefined();

    const ownerOf = (typeName) => {
      const area = typeName.split('.')[1];
      if (area === 'executor') return typeName.endsWith('GateService') ? 'gate' : 'runner';
      return area === 'registry' ? 'pipeline-registry' : area;
    };
    const { paths } = spec.rules[0].http;
    expect(
      Object.fromEntries(paths.map(({ path, backend }) => [path, backend.service.name])),
    ).toEqual({
      ...Object.fromEntries(
        PUBLIC_SERVICES.map(({ typeName }) => [`/${typeName}`, ownerOf(typeName)]),
      ),
      '/grpc.health.v1.Health': 'gate',
      '/grpc.reflection.v1.ServerReflection': 'gate',
      '/grpc.reflection.v1alpha.ServerReflection': 'gate',
      '/api/triggers': 'gate',
      '/api': 'runner',
      '/console': 'observability',
      '/': 'observability',
      '/requests': 'hitl',
      '/channels': 'notifier',
    });
    expect(new Set(paths.map(({ backend }) => backend.service.port.name))).toEqual(
      new Set(['api']),
    );
  });
});

test('production has no Postgres, and runs NATS and Restate as clusters', () => {
  const manifests = render('overlays/production');
  const sets = ofKind(manifests, 'StatefulSet');
  expect([namesOf(sets), sets.map(({ spec }) => spec.replicas)]).toEqual([
    ['nats', 'restate'],
    [3, 3],
  ]);
  expect(
    Object.assign({}, ...ofKind(manifests, 'ConfigMap').map(({ data }) => data)),
  ).toMatchObject({
    'nats.conf': expect.stringContaining('sync_interval: always'),
    PENSTOCK_NATS_REPLICAS: '3',
  });
});
