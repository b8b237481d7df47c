import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  complaintOf,
  noneAsEmpty,
  runGit,
  savedLike,
  type GitOptions,
} from '@penstock/agents/repos/git';
import { failure } from '@penstock/sdk/delegation';
import { refusal } from './refusal';
import type { Edit } from './subject';

const PUSH_TRIES = 3;
const PUSH_PAUSE_MS = 1000;

/** An exit code of git. */
const FATAL = 128;

const PLAIN_MODE = '100644';

/** The git repository that a features folder lies in. Its work tree, index and HEAD are never touched. */
export class Repository {
  private constructor(private readonly folder: string) {}

  static async around(folder: string): Promise<Repository> {
    const repository = new Repository(folder);
    await repository.git(['rev-parse', '--verify', 'HEAD']).catch((error: Error) => {
      const need =
        'A change to files is committed to a branch, so the worker needs git, and a features folder in a repository';
      throw failure('no_repository', `${need}. ${error.message}`);
    });
    return repository;
  }

  /**
   * Makes a branch with one commit on HEAD, which holds these edits and nothing else. Gives the
   * commit. A step that is repeated finds the branch that it made.
   */
  async commit(branch: string, edits: Edit[], message: string): Promise<string> {
    const ref = `refs/heads/${branch}`;
    const made = await this.git(['for-each-ref', '--format=%(objectname)', ref]);
    const parent = await this.git(['rev-parse', made ? `${made}^` : 'HEAD']);
    const tree = await this.treeWith(parent, edits);
    if (made) {
      if (tree === (await this.git(['rev-parse', `${made}^{tree}`]))) return made;
      throw refusal(`The branch ${branch} exists, and holds another change than was approved.`);
    }
    const commit = await this.git(['commit-tree', tree, '-p', parent], { input: message });
    await this.git(['update-ref', ref, commit]);
    return commit;
  }

  /** Writes the tree of a commit with the edits in it. */
  private async treeWith(commit: string, edits: Edit[]): Promise<string> {
    await this.requireCommitted(edits, commit);
    const scratch = await mkdtemp(join(tmpdir(), 'penstock-index-'));
    const env = { GIT_INDEX_FILE: join(scratch, 'index') };
    try {
      const prefix = await this.git(['rev-parse', '--show-prefix']);
      await this.git(['read-tree', commit], { env });
      for (const { path, after } of edits) {
        const { mode, text } = await this.fileAt(commit, path);
        const input = savedLike(text ?? '', after);
        const blob = await this.git(['hash-object', '-w', '--stdin'], { input });
        const entry = `${mode} ${blob}\t${prefix}${path}\0`;
        await this.git(['update-index', '-z', '--index-info'], { env, input: entry });
      }
      return await this.git(['write-tree'], { env });
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  /** The files below a path that git tracks, and those that it has yet to. It ignores all others. */
  async filesBelow(path: string): Promise<{ tracked: string[]; untracked: string[] }> {
    const list = async (...flags: string[]) => {
      const args = ['--literal-pathspecs', 'ls-files', '-z', ...flags, '--', path || '.'];
      return (await this.output(args)).split('\0').filter(Boolean);
    };
    return { tracked: await list(), untracked: await list('--others', '--exclude-standard') };
  }

  /** Those of the files that git is told to leave out, as it would be of one that holds a secret. */
  async ignored(edits: Edit[]): Promise<string[]> {
    const input = edits.map(({ path }) => `${path}\0`).join('');
    const listed = await this.output(['check-ignore', '-z', '--stdin'], { input })
      .catch(noneAsEmpty)
      .catch((error: { code?: unknown }) => {
        // Such as for a path in a submodule, or beyond a link.
        throw error.code === FATAL
          ? refusal(`It cannot be committed. ${complaintOf(error)}`)
          : error;
      });
    return listed.split('\0').filter(Boolean);
  }

  /**
   * Refuses edits that start from other text than a commit has, since committing them would carry
   * changes that no diff has shown. `git status` cannot tell, as it can be told to overlook a file.
   */
  async requireCommitted(edits: Edit[], commit = 'HEAD'): Promise<void> {
    for (const { path, before } of edits) {
      const { text } = await this.fileAt(commit, path);
      const shown = text && text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
      if (shown !== before) throw refusal(`${path} has changes that are not committed.`);
    }
  }

  /** It gives up soon, since a round that is stuck here would keep the next from starting. */
  async push(remote: string, branch: string, triesLeft = PUSH_TRIES): Promise<void> {
    try {
      await this.git(['push', '--', remote, `refs/heads/${branch}`]);
    } catch (error) {
      const message = `The branch ${branch} is committed, and was not pushed. ${String(error)}`;
      if (triesLeft === 1) throw failure('push_failed', message);
      await sleep(PUSH_PAUSE_MS);
      await this.push(remote, branch, triesLeft - 1);
    }
  }

  /** One that is not there is plain, and has no text. */
  private async fileAt(
    commit: string,
    path: string,
  ): Promise<{ mode: string; text: string | null }> {
    const listed = await this.git(['ls-tree', commit, '--', path]);
    const [, mode = PLAIN_MODE, blob] = /^(100\d+) blob (\w+)/.exec(listed) ?? [];
    return { mode, text: blob ? await this.output(['cat-file', 'blob', blob]) : null };
  }

  private async git(...call: Parameters<Repository['output']>): Promise<string> {
    return (await this.output(...call)).trim();
  }

  private async output(args: string[], options?: GitOptions): Promise<string> {
    return (await runGit(this.folder, args, options)).toString();
  }
}
