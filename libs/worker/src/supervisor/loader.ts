import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { repeat, type Loop } from '@penstock/service-kit/lifecycle/repeat';
import type { Logger } from '@penstock/service-kit/telemetry/log';
import { fingerprintOf, listSources, withImports } from '../discovery/files';
import { hasAnythingToServe } from '../discovery/survey';
import type { LogOptions } from '../log';
import { Build } from './build';

/**
 * Polling sees a folder that comes later, a mounted volume and a swapped link, as no watch does.
 */
const POLL_MS = 250;
/** A save of several files is one change. */
const QUIET_MS = 100;
const HANG_MS = 60_000;

interface Options {
  folder: string;
  logging: LogOptions;
  log: Logger;
  /** With nothing for a folder that is empty or missing. `isEdit` is false for the first. */
  onBuild(build: Build | undefined, isEdit: boolean): Promise<void>;
}

/** Loads a features folder, and loads it again when its files change or its process has ended. */
export class Loader {
  private readonly loop: Loop;
  private cacheFolder: string | undefined;
  private pinging: Promise<unknown> | undefined;
  private current: Build | undefined;
  private loaded: { fingerprint: string; imported: string[] } | undefined;

  constructor(private readonly options: Options) {
    const { log } = options;
    this.loop = repeat({ task: 'load the features', log, pauseMs: POLL_MS, retryMs: 2000 }, () =>
      this.round(),
    );
  }

  async close(): Promise<void> {
    await this.loop.close();
    if (this.cacheFolder) rmSync(this.cacheFolder, { recursive: true, force: true });
  }

  private async round() {
    const { current, loaded } = this;
    this.ping();
    const seen = await this.look();
    if (seen.fingerprint === loaded?.fingerprint && !current?.hasCrashed) {
      // Without a scenario, nobody is waiting for an edit to show.
      return current ? 'later' : 'idle';
    }
    if (loaded) await sleep(QUIET_MS);
    if (loaded && (await this.look()).fingerprint !== seen.fingerprint) return 'now';

    const build = hasAnythingToServe(seen.sources) ? await this.load(seen.sources) : undefined;
    const imported = build?.imported ?? [];
    const during = await this.look();
    if (during.fingerprint !== seen.fingerprint) {
      // Half of it may be from before the change, and its runs must not be judged by that.
      build?.host.kill();
      return 'now';
    }
    this.loaded = { imported, fingerprint: (await this.look(imported, seen.sources)).fingerprint };
    // A file that failed to load may have been saved again because what it needs is there now.
    const isSame = build?.id === current?.id && isDeepStrictEqual(build?.catalog, current?.catalog);
    if (loaded && isSame && !current?.hasCrashed) {
      build?.host.kill();
      return 'later';
    }
    this.current = build;
    await this.options.onBuild(build, loaded !== undefined && build?.id !== current?.id);
    return 'later';
  }

  /**
   * Code that never yields would stop every run of the organization, so its process is replaced.
   */
  private ping(): void {
    if (this.pinging) return;
    const settle = () => (this.pinging = undefined);
    this.pinging = this.current?.host.ask('ping', [], HANG_MS).then(settle, settle);
  }

  private async look(imported = this.loaded?.imported ?? [], known?: string[]) {
    const { folder } = this.options;
    const sources = known ?? (await listSources(folder));
    return {
      sources,
      fingerprint: await fingerprintOf(folder, withImports(folder, sources, imported)),
    };
  }

  private load(sources: string[]): Promise<Build> {
    const { folder, logging } = this.options;
    this.cacheFolder ??= mkdtempSync(join(tmpdir(), 'penstock-worker-'));
    const incumbents = this.current?.catalog.pipelines.map(({ definition }) => definition.file);
    return Build.load({
      folder,
      sources,
      incumbents,
      host: { ...logging, cacheFolder: this.cacheFolder },
    });
  }
}
