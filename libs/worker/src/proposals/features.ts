import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Library } from '@penstock/agents/files';
import type { EntityStanding } from '@penstock/api';
import { problemLine, readText } from '../discovery/documents';
import { DEFAULTS_FILE, featureOf } from '../discovery/ownership';
import { Repository } from './git';
import { refusal } from './refusal';
import { shownFiles } from './shown-files';
import type { Edit, Subject } from './subject';
import { tryOut } from './trial';

/** The feature of a scenario, or the file of a role. An approved change goes to a git branch, and the served files stay. */
export function featureSubject(standing: EntityStanding, library: Library, runId: string): Subject {
  const { id, file = '', loop, proposerFile, isRole } = standing;
  const { folder } = library;
  const feature = featureOf(file);
  const roleFile = library.roles.find(({ name }) => name === loop.proposer?.role)?.file;

  function requireWithin(path: string): void {
    if (isRole && path !== file) throw refusal(`${path} is not the role's one file, ${file}.`);
    const isPlain = (part: string) =>
      /^[^.\\:\p{C}][^\\:\p{C}]*$/u.test(part) && part.toLowerCase() !== 'node_modules';
    if (
      !path.split('/').every(isPlain) ||
      featureOf(path) !== feature ||
      path.toLowerCase() === DEFAULTS_FILE
    ) {
      throw refusal(`${path} does not lie in the feature "${feature}".`);
    }
    // Some file systems know no case.
    if ([proposerFile, roleFile].some((own) => own?.toLowerCase() === path.toLowerCase())) {
      throw refusal(`${path} is the proposer's own file.`);
    }
  }

  async function requireUnchanged(edits: Edit[]): Promise<void> {
    const repository = await Repository.around(folder);
    const [ignored] = await repository.ignored(edits);
    if (ignored) throw refusal(`${ignored} is ignored by git.`);
    for (const { path, before } of edits) {
      const now = existsSync(join(folder, path)) ? await readText(folder, path) : null;
      if (now === before) continue;
      throw refusal(
        before === null
          ? `${path} already exists, and was not shown to the proposer.`
          : `${path} has changed since it was shown to the proposer.`,
      );
    }
    await repository.requireCommitted(edits);
  }

  return {
    async read() {
      // A pipeline may have nothing to commit. A model is not paid for what could not be committed.
      const repository = await Repository.around(folder).catch((error: unknown) =>
        proposerFile ? undefined : Promise.reject(error),
      );
      if (!isRole) return shownFiles(folder, feature, repository);
      const content = await readText(folder, file);
      if (typeof content !== 'string') throw refusal(problemLine(content));
      return [{ path: file, content }];
    },

    async check(shown, proposed) {
      for (const { path } of proposed) requireWithin(path);
      const edits = proposed
        .map(({ path, content }) => ({
          path,
          before: shown.find((each) => each.path === path)?.content ?? null,
          after: content.replace(/\r\n?/g, '\n'),
        }))
        .filter(({ before, after }) => before !== after);
      if (edits.length === 0) return { edits };
      await requireUnchanged(edits);
      // What a model has written is not run before a person has read it.
      const graphJson = await tryOut(folder, id, edits, proposerFile ? 'confined' : 'parsed');
      return { edits, graphJson };
    },

    async adopt(edits, { summary, hypothesis, by }) {
      await requireUnchanged(edits);
      await tryOut(folder, id, edits, 'approved');
      const repository = await Repository.around(folder);
      const branch = `penstock/${id.replace(/[^\w-]+/g, '-')}-${runId.slice(-12)}`;
      const message = `${summary}\n\n${hypothesis}\n\nApproved by ${by}, in the run ${runId}.\n`;
      const commit = await repository.commit(branch, edits, message);
      if (library.loop?.remote) await repository.push(library.loop.remote, branch);
      return { branch, commit };
    },
  };
}
