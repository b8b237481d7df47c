import { fileURLToPath } from 'node:url';
import { Code } from '@connectrpc/connect';
import { ApiKeyService, OrganizationService, PipelineService } from '@penstock/api';
import { printJson } from '@penstock/json';
import type { Credentials } from '@penstock/local-stack';
import { readGraphFile } from '../input/graph-file';
import { clientOf, tolerate } from '../server';

export const DEMO = 'demo';

/** What the built-in tools need, but for the audit log. */
const TOOL_PERMISSIONS = ['pipeline:read', 'run:execute', 'run:kill'];

/** Relative to the built command, in `dist/`. */
const EXAMPLE = new URL('../examples/order-gate/order-checks.yaml', import.meta.url);

/**
 * Creates the demo organization and the keys of its owner and its worker, unless they exist. It is
 * safe to call at every start.
 */
export async function seed(
  url: string,
  credentials: Credentials,
  { examples }: { examples: boolean },
) {
  const operator = { url, key: credentials.operatorKey };
  const organizations = clientOf(OrganizationService, operator);
  await organizations.createOrganization({ name: DEMO }).catch(tolerate(Code.AlreadyExists));

  const keyFor = async (
    role: string,
    name: string,
    stored: string | undefined,
    permissions: string[] = [],
  ) => {
    if (stored && (await isKnown(url, stored))) return stored;
    const request = { organization: DEMO, role, name, permissions };
    return (await clientOf(ApiKeyService, operator).createApiKey(request)).apiKey;
  };
  const apiKey = await keyFor('owner', 'penstock dev', credentials.apiKey);
  const workerKey = await keyFor(
    'worker',
    "penstock dev's worker",
    credentials.workerKey,
    TOOL_PERMISSIONS,
  );
  return { apiKey, workerKey, hasExample: examples && (await loadExample(url, apiKey)) };
}

/** A key that lacks the permission is known all the same. */
async function isKnown(url: string, key: string): Promise<boolean> {
  const asking = clientOf(OrganizationService, { url, key }).getOrganization({});
  const answered = asking.catch(tolerate(Code.PermissionDenied)).then(() => true);
  return (await answered.catch(tolerate(Code.Unauthenticated))) ?? false;
}

/**
 * Loads the example, and says whether it is enabled. It is loaded only into an organization with no
 * pipelines, so that it never takes a trigger from one of the user's.
 */
async function loadExample(url: string, apiKey: string): Promise<boolean> {
  const client = clientOf(PipelineService, { url, key: apiKey });
  const { pipeline, definition } = await readGraphFile(fileURLToPath(EXAMPLE));
  if (!pipeline) throw new TypeError('The example is not a pipeline');
  const { key, trigger, name } = pipeline;

  const { pipelines } = await client.listPipelines({ pageSize: 500 });
  if (pipelines.length > 0) return pipelines.some((each) => each.key === key && each.enabled);
  await client.createPipeline({
    key,
    trigger,
    name: name ?? '',
    definitionJson: printJson(definition),
  });
  return true;
}
