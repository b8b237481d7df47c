import { fromBinary } from '@bufbuild/protobuf';
import {
  EventSchema,
  isNotFound,
  REQUEST_EVENTS,
  shadowDocument,
  specOf,
  type Request,
  type Review,
} from '@penstock/api';
import { APPROVE } from '@penstock/graph';
import {
  Closers,
  consumeEvents,
  repeat,
  type Bus,
  type Database,
  type Directory,
  type ServiceContext,
} from '@penstock/service-kit';
import { pendingChanges, type Shadows } from '../backtests/shadows';
import type { People } from '../people/people';
import { reviewSpec } from './request';

/** A review is looked at again after a tenth of its age, within these bounds. */
const LOOK_AGAIN_MS = { least: 2000, most: 300_000 };

interface ReviewsDependencies {
  bus: Bus;
  database: Database;
  directory: Directory;
  people: People;
  shadows: Shadows;
}

/**
 * Gives each change that waits in the registry an approval request, keeps that up to date with the
 * shadow, and takes its answer back. Every step may be repeated, so any replica can do any of them.
 */
export class Reviews {
  private readonly closers = new Closers();
  /** When this replica first saw each review, and when it is to look again. */
  private looks = new Map<string, { organizationId: string; since: number; dueAt: number }>();

  constructor(
    context: ServiceContext,
    private readonly deps: ReviewsDependencies,
  ) {
    const pending = pendingChanges(deps.directory);
    const loop = this.closers.add(
      repeat({ task: 'follow reviews', log: context.log, pauseMs: 500 }, async () =>
        this.attendToAll((await pending()).reviews),
      ),
    );
    deps.directory.onChange(() => loop.wake());
    this.closers.add(
      consumeEvents(context, deps.bus, {
        name: 'review-answers',
        only: { type: REQUEST_EVENTS.responded },
        isReady: () => deps.database.isOpen,
        handle: async (batch) => {
          for (const { payload } of this.looks.size > 0 ? batch : []) {
            const { organizationId, detail } = fromBinary(EventSchema, payload);
            if (detail.case !== 'requestChanged' || detail.value.runId) continue;
            for (const look of this.looks.values()) {
              if (look.organizationId === organizationId) look.dueAt = 0;
            }
            loop.wake();
          }
        },
      }),
    );
  }

  close(): Promise<void> {
    return this.closers.close();
  }

  /** A review that fails holds up no other. */
  private async attendToAll(reviews: Review[]) {
    const now = performance.now();
    this.looks = new Map(
      reviews.map(({ id, organizationId }) => [
        id,
        this.looks.get(id) ?? { organizationId, since: now, dueAt: 0 },
      ]),
    );
    const failures: unknown[] = [];
    for (const review of reviews) {
      const look = this.looks.get(review.id);
      if (!look || (look.dueAt > now && !review.isWithdrawn)) continue;
      look.dueAt =
        now + Math.min(Math.max((now - look.since) / 10, LOOK_AGAIN_MS.least), LOOK_AGAIN_MS.most);
      await this.attendTo(review).catch((error: unknown) => {
        // Another replica has settled it, or its graph has gone.
        if (isNotFound(error)) return;
        look.dueAt = now + LOOK_AGAIN_MS.least;
        failures.push(error);
      });
    }
    if (failures.length > 0) throw failures[0];
    return reviews.length > 0 ? 'later' : 'idle';
  }

  private async attendTo({ id, organizationId, isWithdrawn }: Review): Promise<void> {
    const { hitl } = this.deps.people;
    const key = `review/${id}`;
    const { request } = await hitl(undefined, (desk, options) =>
      desk.describeRequest({ organizationId, key }, options),
    );
    const amend = (change: { message?: string; cancellation?: string }) =>
      hitl(undefined, (desk, options) =>
        desk.amendRequest({ organizationId, id: request?.id, ...change }, options),
      );

    if (isWithdrawn || request?.closedAt) {
      if (request && !request.closedAt) {
        await amend({ cancellation: 'the change no longer waits for it' });
      }
      const problem = await this.settle(id, request);
      if (request && problem) {
        await amend({
          message: `It was approved, but has not been made. ${problem}\n\n${specOf(request).message}`,
        });
      }
      return;
    }
    const { spec, openedBy } = await this.describe(id, organizationId);
    if (!request) {
      await hitl(undefined, (desk, options) =>
        desk.openOnBehalf({ organizationId, key, spec, openedBy }, options),
      );
    } else if (spec.message !== specOf(request).message) await amend({ message: spec.message });
  }

  private async settle(id: string, request: Request | undefined): Promise<string> {
    const { answer, votes = [] } = request ?? {};
    const outcome = {
      id,
      reviewer: answer && votes.at(-1)?.by,
      isApproved: answer?.actionId === APPROVE,
    };
    const { problem } = await this.deps.directory.ask(undefined, (registry, options) =>
      registry.settleReview(outcome, options),
    );
    return problem;
  }

  private async describe(id: string, organizationId: string) {
    const { directory, shadows } = this.deps;
    const review = await directory.ask(undefined, (registry, options) =>
      registry.describeReview({ id }, options),
    );
    const reports = [];
    for (const pipelineId of review.pipelineIds) {
      const { pipeline } = await directory.ask(undefined, (registry, options) =>
        registry.resolvePipeline({ organizationId, pipeline: pipelineId }, options),
      );
      if (!pipeline?.candidate) continue;
      reports.push({
        key: pipeline.key,
        shadow: shadowDocument(await shadows.report({ organizationId }, pipeline)),
      });
    }
    return { spec: reviewSpec(review, reports), openedBy: review.author };
  }
}
