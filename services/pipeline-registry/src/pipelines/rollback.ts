import { Code } from '@connectrpc/connect';
import { ApiError, failedPrecondition } from '@penstock/api';
import type { Limits } from '@penstock/validation';
import { getNumberedVersion, getVersion, NO_TESTS, type PipelineRow } from '../catalog/pipelines';
import type { Change } from '../changes/change';
import { checkChange } from './draft';
import { updatePipeline } from './save';

/**
 * Saves an earlier definition as the next version. If a rule and its tests have changed together,
 * the present tests would refuse the earlier rule, so it gets back the tests that it had.
 */
export async function rollBack(change: Change, row: PipelineRow, version: number, limits: Limits) {
  if (row.codeState) {
    throw failedPrecondition(`"${row.key}" is code. Deploy its earlier files instead.`);
  }
  const { definition, tests } = await getNumberedVersion(change.sql, row, version);
  const draft = await checkChange(change.sql, row, { definitionJson: definition }, limits);
  if (tests !== NO_TESTS && tests !== (await getVersion(change.sql, row)).tests) {
    try {
      await change.tryOut((trial) => updatePipeline(trial, row, draft));
    } catch (error) {
      if (!(error instanceof ApiError && error.code === Code.InvalidArgument)) throw error;
      draft.tests = tests;
      draft.graph?.warnings.push(
        `Version ${version} fails the present tests, so it gets its own tests back.`,
      );
    }
  }
  const note = { action: 'pipeline.rolled_back', detail: { toVersion: version } };
  return { draft, saved: await updatePipeline(change, row, draft, note) };
}
