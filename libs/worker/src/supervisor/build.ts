import { join } from 'node:path';
import { discover, type Catalog, type Search } from '../discovery/discover';
import { contentHashOf, withImports } from '../discovery/files';
import type { Fault, HostOptions, Loaded } from '../protocol';
import { HostEnded, HostProcess } from './host-process';

/** How long one file may take to load, with all that it imports. */
const LOAD_TIMEOUT_MS = 30_000;

export interface BuildOptions {
  folder: string;
  sources: string[];
  incumbents?: string[];
  host: HostOptions;
}

/** A features folder as it was at one moment, with its code loaded. */
export class Build {
  private phase: 'in use' | 'reviving' | 'retired' = 'in use';

  private constructor(
    /** A hash of its files. */
    readonly id: string,
    readonly catalog: Catalog,
    /** The files that its code imports, wherever they lie. */
    readonly imported: string[],
    public host: HostProcess,
    private readonly options: BuildOptions,
    private readonly fatal: Map<string, Fault>,
  ) {}

  /**
   * A file that hangs or ends the process is at fault, and the others are loaded again without it.
   */
  static async load(options: BuildOptions, fatal = new Map<string, Fault>()): Promise<Build> {
    const { folder, sources, incumbents = [] } = options;
    const host = new HostProcess(options.host);
    let loading: string | undefined;
    const guarded = async <T>(path: string, load: () => Promise<Loaded<T>>) => {
      const fault = fatal.get(path);
      if (fault) return { fault };
      loading = path;
      return load();
    };
    const importedFiles = () => host.ask('importedFiles', [], LOAD_TIMEOUT_MS);
    try {
      const loader: Search['host'] = {
        loadEvents: (...args) =>
          guarded(args[0], () => host.ask('loadEvents', args, LOAD_TIMEOUT_MS)),
        loadPipeline: (...args) =>
          guarded(args[0], () => host.ask('loadPipeline', args, LOAD_TIMEOUT_MS)),
        loadTool: (...args) => guarded(args[0], () => host.ask('loadTool', args, LOAD_TIMEOUT_MS)),
        loadDescribed: (...args) => host.ask('loadDescribed', args, LOAD_TIMEOUT_MS),
        loadBuiltIns: (...args) => host.ask('loadBuiltIns', args, LOAD_TIMEOUT_MS),
        importedFiles,
      };
      const catalog = await discover({ folder, sources, incumbents, host: loader });
      const imported = await importedFiles();
      const id = await contentHashOf(folder, withImports(folder, sources, imported));
      return new Build(id, catalog, imported, host, options, fatal);
    } catch (error) {
      host.kill();
      if (!(error instanceof HostEnded) || loading === undefined || fatal.has(loading)) throw error;
      fatal.set(loading, { message: `It does not load: it ${error.message}.` });
      return Build.load(options, fatal);
    }
  }

  /** Where the file of a pipeline that it serves lies. */
  pathOf(name: string): string | undefined {
    if (this.catalog.builtIns.some((each) => each.name === name)) return name;
    const found = this.catalog.pipelines.find((each) => each.name === name);
    return found && join(this.options.folder, found.definition.file);
  }

  get folder(): string {
    return this.options.folder;
  }

  get hasCrashed(): boolean {
    return this.host.hasEnded && this.phase === 'in use';
  }

  /** Loads the same code into a new process. Says false if that is no longer there, or wanted. */
  async revive(): Promise<boolean> {
    if (this.phase !== 'in use') return false;
    this.phase = 'reviving';
    try {
      const again = await Build.load(this.options, this.fatal);
      const isWanted = again.id === this.id && this.phase === 'reviving';
      if (isWanted) this.host = again.host;
      else again.host.kill();
      return isWanted;
    } finally {
      if (this.phase === 'reviving') this.phase = 'in use';
    }
  }

  /** Ends its process, once the steps under way have finished. */
  async retire(timeoutMs: number): Promise<void> {
    this.phase = 'retired';
    await this.host.ask('drain', [], timeoutMs).catch(() => {});
    this.host.kill();
    await this.host.ended;
  }
}
