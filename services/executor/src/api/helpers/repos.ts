import {
  failedPrecondition,
  fields,
  notFound,
  type OpenPullRequestRequest,
  type ResolveRepoRequest,
} from '@penstock/api';
import { checked, type MemberCall } from '@penstock/service-kit';
import { z } from 'zod';
import { GitHubClient } from '../../features/github/client';
import { gitOriginOf, relayPathOf } from '../../features/github/git-relay';
import { openPullRequest } from '../../features/github/opening';
import { RunReader } from '../../runs/store/reader';
import { RunStore } from '../../runs/store/run-store';
import { askerOf, Catalog } from '../../shared/catalog/catalog';
import { asApiError } from '../../shared/egress/api-errors';
import { repositoryName, sha } from '../../triggers/webhooks/github/shapes';
import { origins } from './origins';

const repoRule = z.object({
  url: fields.line(2000),
  repository: repositoryName,
  connection: fields.line(100).min(1),
});

const pullRequestRule = z.object({
  repo: repoRule,
  branch: fields.line(250).startsWith('penstock/'),
  base: fields.line(250).min(1),
  headSha: sha,
  title: fields.line(256).min(1),
  body: z.string().max(65_536),
});

interface RepoHelperDependencies {
  catalog: Catalog;
  reader: RunReader;
  runStore: RunStore;
  github: GitHubClient;
}

/** What an agent on a repository needs of a connection, whose credential never reaches the worker. */
export function repoHelpers({ catalog, reader, runStore, github }: RepoHelperDependencies) {
  const { originOf } = origins(reader);
  return {
    async resolveRepo(request: ResolveRepoRequest, call: MemberCall) {
      await originOf(call, request.origin);
      const { repo } = checked(z.object({ repo: repoRule }), request);
      const environment = await catalog.environment(askerOf(call));
      const connection = environment.connections.find(({ name }) => name === repo.connection);
      if (!connection) throw notFound('connection', repo.connection);
      const isRelayed = URL.parse(repo.url)?.origin === gitOriginOf(connection);
      return { relayPath: isRelayed ? relayPathOf(repo) : '' };
    },

    async openPullRequest(request: OpenPullRequestRequest, call: MemberCall) {
      const { run } = await originOf(call, request.origin);
      if (run.spec.isDry) throw failedPrecondition('A dry run cannot open a pull request.');
      const { repo, ...wanted } = checked(pullRequestRule, request);
      const caller = {
        organizationId: run.organizationId,
        environment: await catalog.environment(askerOf(call)),
        connection: repo.connection,
        gone: call.signal(),
      };
      const opened = await openPullRequest(github, caller, {
        ...wanted,
        repository: repo.repository,
      }).catch(asApiError);

      const ancestors = await reader.ancestorsOf(run);
      await runStore.write(async (transaction) => {
        for (const each of await transaction.lockLive(ancestors.map(({ id }) => id))) {
          transaction.annotate(each, { prUrl: opened.url });
        }
      });
      return opened;
    },
  };
}
