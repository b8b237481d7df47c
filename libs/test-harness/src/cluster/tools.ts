import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { NATS, requireInstallation, type Program } from '@penstock/local-stack';

/** Debian 12's are too old, and Debian 13's run on it. */
function fromDebian13(name: string, oldest: Program['oldest'], versionArgs?: string[]): Program {
  return {
    name,
    executable: name,
    aptPackage: name,
    debianRelease: 'trixie',
    brewFormula: name,
    folders: ['usr/bin', 'usr/libexec/docker/cli-plugins'],
    oldest,
    versionArgs,
  };
}

export const KUBECTL = fromDebian13('kubectl', [1, 30], ['version', '--client']);
export const COMPOSE = fromDebian13('docker-compose', [2, 20], ['version']);
export const PROMTOOL = fromDebian13('promtool', [2, 40]);
/** Debian 12's keeps no prepared statements, which is the harder case. */
export const PGBOUNCER: Program = {
  name: 'PgBouncer',
  executable: 'pgbouncer',
  aptPackage: 'pgbouncer',
  brewFormula: 'pgbouncer',
  folders: ['usr/sbin'],
  oldest: [1, 18],
};
/** The first with `sync_interval`. */
export const RECENT_NATS: Program = { ...NATS, debianRelease: 'trixie', oldest: [2, 10] };

export function pathOf(program: Program): string {
  return join(requireInstallation(program).folder, program.executable);
}

/** Gives what it printed. If it fails, the error holds what it complained of. */
export function runTool(program: Program, args: string[], input = ''): string {
  return execFileSync(pathOf(program), args, { input, encoding: 'utf8', stdio: 'pipe' });
}
