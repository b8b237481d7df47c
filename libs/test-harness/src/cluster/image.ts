import { execSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { ROOT } from '../paths';
import { WORKSPACE } from './workspace';

/** Where the Dockerfile's first stage builds. The checkout, which is built, stands in for it. */
const BUILD_FOLDER = '/source/';

/** The instructions of the stage that becomes the image. */
function lastStage(): { verb: string; rest: string }[] {
  const text = readFileSync(join(ROOT, 'infra/Dockerfile'), 'utf8').replaceAll('\\\n', '');
  const lines = text.slice(text.lastIndexOf('\nFROM ')).matchAll(/^([A-Z]+) (.*)/gm);
  return [...lines].map(([, verb = '', rest = '']) => ({ verb, rest }));
}

/** Does in a folder what that stage does in its working folder. */
export function buildImage(): void {
  mkdirSync(WORKSPACE.image);
  for (const { verb, rest } of lastStage()) {
    if (verb === 'RUN') execSync(rest, { cwd: WORKSPACE.image, stdio: 'inherit' });
    if (verb !== 'COPY') continue;
    const sources = rest.replace('--from=build ', '').replaceAll(BUILD_FOLDER, '').split(' ');
    const target = join(WORKSPACE.image, sources.pop() ?? '');
    for (const file of globSync(sources, {
      cwd: ROOT,
      onlyFiles: false,
      expandDirectories: false,
    })) {
      // As in Docker, a folder gives its contents.
      const to = file.endsWith('/') ? target : join(target, basename(file));
      cpSync(join(ROOT, file), to, { recursive: true });
    }
  }
}

/** The environment that the image gives its processes. */
export function imageEnvironment(): Record<string, string> {
  const stage = lastStage();
  const workingFolder = stage.find(({ verb }) => verb === 'WORKDIR')?.rest ?? '';
  const settings = stage
    .filter(({ verb }) => verb === 'ENV')
    .map(({ rest }) => rest.replaceAll(workingFolder, WORKSPACE.image))
    .map((setting) => setting.replace('$PATH', `${WORKSPACE.programs}:/usr/bin:/bin`).split('='));
  return Object.fromEntries(settings);
}
