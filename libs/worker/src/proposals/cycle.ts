import type { Library } from '@penstock/agents/files';
import { CYCLE_PIPELINE, type EntityStanding } from '@penstock/api';
import { APPROVE } from '@penstock/graph';
import { failure } from '@penstock/sdk/delegation';
import type { Work } from '@penstock/sdk/host';
import { opening } from '@penstock/sdk/requests';
import * as restate from '@restatedev/restate-sdk';
import {
  reportRunSummary,
  withInputSchema,
  type ProposerBrief,
  type RequestOutcome,
} from 'penstock/sdk';
import { z } from 'zod';
import type { StepPlatform } from '../host/platform';
import type { HostedRun } from '../host/run-host';
import { graphSubject } from './graphs';
import { propose } from './proposer';
import { reviewOf, type Evidence } from './review';
import type { Subject } from './subject';

const DEFAULT_DEADLINE_HOURS = 72;

/** People say things in chats that they would not want a proposer, or its model's provider, to read. */
const PRIVACY = { withheld: ['messages', 'prompts', 'answers', 'toolCalls', 'failureReasons'] };

const inputSchema = z.strictObject({
  entity: z.string().min(1).describe("A graph's key, a scenario's id or a role's name."),
});

/** The service whose every run is one round: a proposal, its checks, a person's decision and the change. */
export function cyclePipeline(library: Library, hostOf: (ctx: restate.Context) => HostedRun) {
  async function subjectOf(
    standing: EntityStanding,
    platform: StepPlatform,
    runId: string,
  ): Promise<Subject> {
    if (standing.definitionJson) return graphSubject(standing, platform);
    return (await import('./features')).featureSubject(standing, library, runId);
  }

  async function briefOn(entity: string, platform: StepPlatform, runId: string) {
    const { standingJson } = await platform.call(platform.helpers.beginCycle, { entity });
    if (!standingJson) return null;
    const standing: EntityStanding = JSON.parse(standingJson);
    const files = await (await subjectOf(standing, platform, runId)).read();
    return { standing, files, brain: library.loop?.instructions ?? '' };
  }

  async function run(ctx: restate.Context, { entity }: z.output<typeof inputSchema>) {
    const host = hostOf(ctx);
    const { runId } = host;
    const begun = await host.step('brief', (platform) => briefOn(entity, platform, runId));
    if (!begun) return ended('skipped', `Another round for ${entity} is under way.`);
    const { standing, files, brain } = begun;
    const { id, version, loop, figures, failures, measures, isRole } = standing;
    const kindOfFiles = isRole ? 'role' : 'scenario';
    const brief: ProposerBrief = {
      entity: { kind: standing.definitionJson ? 'graph' : kindOfFiles, id, version },
      files,
      figures,
      failures,
      measures,
      goal: loop.goal,
      ...(isRole && { privacy: PRIVACY }),
      instructions: { brain, entity: loop.instructions ?? '' },
    };

    const deadlineMs = Math.ceil((loop.reviewDeadlineHours ?? DEFAULT_DEADLINE_HOURS) * 3_600_000);
    const answer = await propose(ctx, loop.proposer ?? {}, brief, deadlineMs);
    if (!answer) return ended('nothing', `Nothing is proposed for ${id}.`);
    const { summary, hypothesis } = answer;

    const evidence = await host.step('check', async (platform): Promise<Evidence> => {
      const { edits, graphJson } = await (
        await subjectOf(standing, platform, runId)
      ).check(files, answer.files);
      if (!graphJson) return { edits, backtest: undefined };
      const tried = await platform.call(platform.helpers.tryProposedGraph, {
        definitionJson: graphJson,
      });
      return { edits, backtest: JSON.parse(tried.backtestJson) };
    });
    if (evidence.edits.length === 0) {
      return ended('nothing', `What is proposed for ${id} changes nothing.`);
    }

    const open: Work<string> = (platform) =>
      opening('approval', { ...reviewOf(standing, answer, evidence), expiresInMs: deadlineMs })(
        platform,
      );
    const outcome = await host.ask({ name: 'review', title: '', open }, decided);
    if (!outcome.isApproved) {
      return { ...ended('denied', `${outcome.by} has denied: ${summary}`), note: outcome.note };
    }

    const approval = { ...outcome, summary, hypothesis };
    const adopted = await host.step('adopt', async (platform) =>
      (await subjectOf(standing, platform, runId)).adopt(evidence.edits, approval),
    );
    return { ...ended('adopted', `${outcome.by} has approved: ${summary}`), ...adopted };
  }

  return restate.service({
    name: CYCLE_PIPELINE,
    handlers: { run: withInputSchema.service(inputSchema, run) },
  });
}

function decided({ hitlId: requestId, actionId, note, votes, reason }: RequestOutcome) {
  if (!actionId) {
    const errorClass = reason?.startsWith('expired:') ? 'review_deadline' : 'request_cancelled';
    throw failure(errorClass, `The review has closed without a decision (${reason})`);
  }
  return { requestId, isApproved: actionId === APPROVE, by: votes.at(-1)?.name ?? '', note };
}

function ended(outcome: 'skipped' | 'nothing' | 'denied' | 'adopted', summary: string) {
  reportRunSummary(summary);
  return { outcome, summary };
}
