import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LARGEST_BLOB_BYTES, type BlobRef } from '@penstock/api/blobs';
import { getBlob, putBlob } from '@penstock/sdk/blobs';
import { BAD_CONFIGURATION, failure } from '@penstock/sdk/delegation';
import type { AgentPlatform } from '../hosting';
import type { RepoSettings } from '../settings';
import { runCommand } from './commands';
import { removeFolder } from './folders';
import { complaintOf, runGit, type GitOptions } from './git';
import { overNetwork, REPO_FAILURE } from './remote';

/** No hook runs, and nothing of git's goes on in the background. */
const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'core.quotePath=false',
  'core.autocrlf=false',
  'gc.auto=0',
  'maintenance.auto=false',
].flatMap((each) => ['-c', each]);

/** Each file is exactly as it is committed, and no `.gitattributes` can have git start a filter. */
const ATTRIBUTES = '* -text -ident -filter -working-tree-encoding\n';

/** What a turn has made of its repository so far. Any replica can build the same files from it. */
export interface Work {
  repo: RepoSettings;
  /** The commit at the head of the base, as the turn began. */
  base: string;
  /** The commit that the turn began on: that one, or the head of its run's branch. */
  start: string;
  /** The id of the tree that its files should be now. */
  tree: string;
  /** These lead from the commit to that tree. */
  patches: BlobRef[];
}

/** What one step has changed. Journals hold this shape. */
export interface Snapshot {
  tree: string;
  patch: BlobRef;
}

/** The step that is using a checkout. */
export interface Holder {
  platform: AgentPlatform;
  signal: AbortSignal;
}

/**
 * One turn's files on this replica's disk. They are only a cache of what its journal says. Git's own
 * folder lies beside them, so that no path in the checkout leads into it.
 */
export class Checkout {
  readonly files: string;
  /** The tree that the files are known to be. It is unset while something may be changing them. */
  private tree: string | undefined;
  private isSetUp = false;
  private holder: Holder | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  private constructor(private readonly folder: string) {
    this.files = join(folder, 'files');
  }

  /** The folder must be empty, and its path must hold no link. */
  static async create(folder: string): Promise<Checkout> {
    for (const name of ['files', 'home', 'git/info']) {
      await mkdir(join(folder, name), { recursive: true });
    }
    await writeFile(join(folder, 'git/info/attributes'), ATTRIBUTES);
    const checkout = new Checkout(folder);
    await checkout.git(['init', '--quiet', '--template=']).catch(async (error: unknown) => {
      await checkout.remove();
      throw failure(
        BAD_CONFIGURATION,
        `An agent on a repository needs git on the worker. ${complaintOf(error)}`,
      );
    });
    return checkout;
  }

  /** An attempt that was cut off may still be at work, so each step waits for the one before it. */
  hold<T>(holder: Holder, work: () => Promise<T>): Promise<T> {
    const held = this.queue.then(() => {
      this.holder = holder;
      return work();
    });
    this.queue = held.catch(() => {});
    return held;
  }

  /** Makes the files those of a turn's work, whatever has happened to them since. */
  async restore(work: Work): Promise<void> {
    if (this.tree === work.tree) return;
    this.tree = undefined;
    if (!this.isSetUp) await this.setUp(work);
    this.isSetUp = true;
    await this.build(work);
    await this.reset(work.tree);
    this.tree = work.tree;
  }

  /** Has git's folder hold a turn's tree. */
  async build({ repo, start, tree, patches }: Work): Promise<void> {
    if (await this.has(tree)) return;
    await this.fetch(repo, start);
    await this.git(['read-tree', start]);
    for (const patch of patches) await this.apply(await getBlob(this.step.platform, patch));
    if ((await this.text(['write-tree'])) !== tree) {
      throw failure(REPO_FAILURE, "The turn's edits could not be restored on this worker");
    }
  }

  /** Does something that may change the files, and stores what it has changed. */
  async change<T>(work: () => Promise<T>): Promise<{ result: T; snapshot?: Snapshot }> {
    const before = this.tree ?? '';
    this.tree = undefined;
    const result = await work();
    await this.addAll();
    const tree = await this.text(['write-tree']);
    const patch =
      tree !== before && (await putBlob(this.step.platform, await this.diff(before, tree)));
    this.tree = tree;
    return { result, ...(patch && { snapshot: { tree, patch } }) };
  }

  diff(from: string, to: string): Promise<Buffer> {
    return this.git(['diff-tree', '-r', '--patch', '--binary', '--full-index', from, to], {
      mostBytes: LARGEST_BLOB_BYTES,
    });
  }

  /** Applies a patch to the index, which then no longer stands for the files. */
  async apply(patch: Uint8Array, ...flags: string[]): Promise<void> {
    this.tree = undefined;
    await this.git(['apply', '--cached', '--whitespace=nowarn', ...flags], { input: patch });
  }

  run(line: string) {
    return runCommand(line, {
      folder: this.files,
      home: join(this.folder, 'home'),
      signal: this.step.signal,
    });
  }

  async remote(repo: RepoSettings, args: string[]): Promise<string> {
    const remote = await this.step.platform.remoteOf(repo);
    return overNetwork((...call) => this.git(...call), remote, args);
  }

  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.git(args, options)).toString().trim();
  }

  git(args: string[], options: GitOptions = {}): Promise<Buffer> {
    const env = { ...options.env, GIT_DIR: join(this.folder, 'git'), GIT_WORK_TREE: this.files };
    return runGit(this.files, [...SETTINGS, ...args], {
      timeoutMs: 0,
      ...options,
      env,
      signal: this.holder?.signal,
    });
  }

  async remove(): Promise<void> {
    await this.queue;
    await removeFolder(this.folder);
  }

  private get step(): Holder {
    if (!this.holder) throw new TypeError('A checkout is used without being held');
    return this.holder;
  }

  /** It runs on the base's files, so that no edit of an agent's can break it, or be run by it. */
  private async setUp({ repo, base }: Work): Promise<void> {
    if (!repo.setup) return;
    await this.fetch(repo, base);
    await this.reset(base);
    const { exitCode, output } = await this.run(repo.setup);
    if (exitCode !== '0') {
      throw failure(REPO_FAILURE, `The setup ended with ${exitCode}. ${output.slice(-2000)}`);
    }
    // What it has made may hold secrets, and stays ignored whatever becomes of `.gitignore`.
    const made = await this.untracked('--ignored', '--directory');
    const patterns = made.map(
      (path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}\n`,
    );
    await writeFile(join(this.folder, 'git/info/exclude'), patterns.join(''));
  }

  /** Leaves out any repository that a command has made inside the checkout, which git lists as a folder. */
  private async addAll(): Promise<void> {
    const nested = (await this.untracked()).filter((path) => path.endsWith('/'));
    await this.git([
      'add',
      '--all',
      '--',
      '.',
      ...nested.map((path) => `:(exclude,literal)${path}`),
    ]);
  }

  private async untracked(...flags: string[]): Promise<string[]> {
    const listed = await this.git(['ls-files', '-z', '--others', '--exclude-standard', ...flags]);
    return listed.toString().split('\0').filter(Boolean);
  }

  private async fetch(repo: RepoSettings, commit: string): Promise<void> {
    if (await this.has(commit)) return;
    await this.remote(repo, ['fetch', '--quiet', '--depth=1', '--no-tags', 'origin', commit]);
  }

  private async reset(tree: string): Promise<void> {
    await this.git(['read-tree', '--reset', '-u', tree]);
    await this.git(['clean', '-ffdq']);
  }

  private has(object: string): Promise<boolean> {
    return this.git(['cat-file', '-e', object]).then(
      () => true,
      () => false,
    );
  }
}
