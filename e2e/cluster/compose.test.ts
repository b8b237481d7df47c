import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCli } from '@penstock/test-harness';
import {
  COMPOSE,
  ofKind,
  podsOf,
  render,
  runTool,
  WORKSPACE,
} from '@penstock/test-harness/cluster';

const configWith = (text) => {
  const file = join(WORKSPACE.folder, 'compose.env');
  writeFileSync(file, text);
  return JSON.parse(
    runTool(COMPOSE, ['-f', 'infra/compose.yaml', '--env-file', file, 'config', '--format=json']),
  );
};

test('the compose file has the images, commands and variables of the demo overlay', async () => {
  const { services } = configWith((await runCli(['credentials', '--format', 'env'])).stdout);
  const demo = render('overlays/demo');
  const pods = podsOf(demo);
  const imagesOf = (containers) =>
    Object.fromEntries(containers.map(([name, { image }]) => [name, image]));
  expect(imagesOf(Object.entries(services))).toEqual({
    ...imagesOf(pods.map(({ name, container }) => [name, container])),
    ingress: expect.stringMatching(/^traefik:/),
  });

  const { data } = ofKind(demo, 'ConfigMap').find((each) => each.data.PENSTOCK_PUBLIC_URL);
  for (const { name, container } of pods.filter((pod) => pod.container.name === 'penstock')) {
    const variables = [...Object.keys(data), ...container.env.map((each) => each.name)];
    expect(services[name].command).toEqual(container.command);
    expect(new Set([...Object.keys(services[name].environment), 'NATS_TOKEN'])).toEqual(
      new Set(variables),
    );
  }
});

test('without credentials, it says how to make them', () => {
  expect(() => configWith('')).toThrow('required variable');
});
