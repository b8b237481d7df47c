import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Received, Reply } from './server';

/** Real git repositories, which git's own `http-backend` serves. */
export class GitHost {
  private folder: string | undefined;

  /** Where a bare repository lies, by a name such as `acme/shop`. */
  pathOf(repository: string): string {
    this.folder ??= mkdtempSync(join(tmpdir(), 'penstock-git-'));
    return join(this.folder, `${repository}.git`);
  }

  git(repository: string, ...args: string[]): string {
    return git(this.pathOf(repository), args).trim();
  }

  /** Adds a commit to a branch, with whatever `change` does to its files. The first creates the repository. */
  commit(repository: string, branch: string, change: (folder: string) => void): void {
    const bare = this.pathOf(repository);
    mkdirSync(bare, { recursive: true });
    git(bare, ['init', '--bare', '--initial-branch=main']);
    const clone = mkdtempSync(`${bare}-clone-`);
    git(clone, [
      'clone',
      ...(this.headOf(repository, branch) ? ['--branch', branch] : []),
      bare,
      '.',
    ]);
    change(clone);
    git(clone, ['add', '--all']);
    git(clone, ['commit', '--message', 'Change some files']);
    git(clone, ['push', 'origin', `HEAD:refs/heads/${branch}`]);
  }

  /** It is empty if there is no such branch. */
  headOf(repository: string, branch: string): string {
    return this.git(repository, 'for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
  }

  answer({ method, url, headers, bytes }: Received): Reply {
    const [path, query = ''] = url.split('?');
    const output = execFileSync('git', ['http-backend'], {
      input: bytes,
      maxBuffer: Infinity,
      stdio: 'pipe',
      env: {
        PATH: process.env.PATH,
        GIT_PROJECT_ROOT: this.folder,
        GIT_HTTP_EXPORT_ALL: '1',
        GIT_PROTOCOL: headers['git-protocol']?.toString(),
        REMOTE_USER: 'penstock',
        REQUEST_METHOD: method,
        PATH_INFO: path,
        QUERY_STRING: query,
        CONTENT_TYPE: headers['content-type'],
        HTTP_CONTENT_ENCODING: headers['content-encoding'],
      },
    });
    const end = output.indexOf('\r\n\r\n');
    const head = output.toString('latin1', 0, end);
    return {
      status: Number(/^Status: (\d+)/m.exec(head)?.[1] ?? 200),
      headers: { 'content-type': /^Content-Type: (.*)/m.exec(head)?.[1] ?? 'text/plain' },
      body: output.subarray(end + 4),
    };
  }

  close(): void {
    if (this.folder) rmSync(this.folder, { recursive: true, force: true });
  }
}

function git(cwd: string, args: string[]): string {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  return execFileSync('git', [...identity, ...args], { cwd, stdio: 'pipe' }).toString();
}
