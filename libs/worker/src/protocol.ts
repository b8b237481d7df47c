import type { Library, ScenarioPart } from '@penstock/agents/files';
import type { CodeDefinition, Journal, WorkerSettings } from '@penstock/api';
import type { LogOptions } from './log';
import type { Server } from './server';

// What the worker and the process of one build say to each other.

/** What a pipeline file's default export turns out to be. */
export interface LoadedPipeline extends Pick<CodeDefinition, 'kind' | 'handlers' | 'opsSurface'> {
  name: string;
  /** Its file exports `measure`. */
  hasMeasure?: boolean;
}

export interface Fault {
  message: string;
  /** Where it lies, which may be in a file that was imported. */
  at?: { path: string; line: number };
}

export type Loaded<T> = { value: T } | { fault: Fault };

export interface Verdict {
  verdict: 'clean' | 'mismatch' | 'undecided';
  /** Empty if it is clean. */
  reason: string;
}

export const undecided = (reason: string): Verdict => ({ verdict: 'undecided', reason });

export interface HostOptions extends LogOptions {
  /** Where compiled files are kept from one build to the next. */
  cacheFolder: string | undefined;
  /** Its code has not been reviewed, so it gets no environment, and can write and start nothing. */
  isConfined?: boolean;
}

/** What a build serves for one organization. */
export interface Assignment {
  folder: string;
  paths: string[];
  server: Server;
  settings: WorkerSettings;
}

/**
 * What happens to Restate's calls while nothing serves them. `holding` has Restate see a pause and no
 * failure, and `refusing` has it try another replica.
 */
export type Absence = 'holding' | 'refusing';

/** Longer than a check takes. */
export const LONGEST_HOLD_MS = 45_000;
export const MOST_HELD = 1000;

export interface HostApi {
  /** Gives the names of the events that a file declares for its feature. */
  loadEvents(path: string, feature: string): Promise<Loaded<string[]>>;
  loadPipeline(path: string, feature: string): Promise<Loaded<LoadedPipeline>>;
  /** Gives the tool's name. */
  loadTool(path: string, stem: string): Promise<Loaded<string>>;
  /** Has an agent carry out a scenario that has no code. `path` is the scenario's. */
  loadDescribed(path: string, id: string, scenario: ScenarioPart): Promise<LoadedPipeline>;
  /** Comes after the tools. From then on, each one's name stands for its path. */
  loadBuiltIns(library: Library): Promise<LoadedPipeline[]>;
  /** The authors' own files that have been read. */
  importedFiles(): Promise<string[]>;
  /**
   * Replays a journal against a file that has been loaded or, with none, the known-good handler.
   */
  check(path: string | null, journal: Journal, settings: WorkerSettings): Promise<Verdict>;
  /** Answers Restate's calls for one key's organization, on the connections that are passed. */
  serve(assignment: Assignment): Promise<void>;
  /**
   * Stops answering for a key's organization, whose runs leave at their next wait. Resolves once
   * they all have, and their reports are stored.
   */
  release(key: string, then: Absence): Promise<void>;
  ping(): Promise<void>;
  /** Does the same for every organization. */
  drain(): Promise<void>;
}

export interface Question<Name extends keyof HostApi = keyof HostApi> {
  id: number;
  name: Name;
  args: Parameters<HostApi[Name]>;
}

export interface Answer {
  id: number;
  value?: unknown;
  error?: string;
}

/** Comes with a socket. */
export const CONNECTION = 'connection';
