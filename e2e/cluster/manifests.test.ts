import { readdirSync } from 'node:fs';
import { PUBLIC_SERVICES } from '@penstock/api';
import {
  allows,
  faultsIn,
  ofKind,
  OUTSIDE,
  podsOf,
  render,
  renderWith,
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

  test('the Ingress ends TLS, and exposes the public API and nothing else', () => {
    const [{ spec }] = ofKind(manifests, 'Ingress');
    const [{ data }] = ofKind(manifests, 'ConfigMap').filter(
      (each) => each.data.PENSTOCK_PUBLIC_URL,
    );
    const { host } = new URL(data.PENSTOCK_PUBLIC_URL);
    expect(spec).toMatchObject({ tls: [{ hosts: [host] }], rules: [{ host }] });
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
