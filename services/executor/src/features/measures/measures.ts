import { randomUUID } from 'node:crypto';
import {
  failedPrecondition,
  invalidField,
  measureSchema,
  type IngestService,
  type MeasureDocument,
} from '@penstock/api';
import { printJson, type Json } from '@penstock/json';
import { checked, type Peer, type Trace } from '@penstock/service-kit';
import type { ActingRun, MeasuresPort } from '../../engines/graph/ports';
import type { Asker } from '../../shared/catalog/catalog';

/** Hands measures to history, which keeps them with the runs that they are about. */
export class Measures implements MeasuresPort {
  constructor(private readonly history: Peer<typeof IngestService>) {}

  /** Gives the measure's id. */
  async record({ organizationId, trace }: Asker, measure: MeasureDocument): Promise<string> {
    const { name, value, subject, runId } = measure;
    if (!subject && !runId) throw invalidField('subject', 'Give either a subject or a runId.');
    const id = measure.id ?? randomUUID();
    const about = subject
      ? { subject: { type: subject.type, id: subject.id } }
      : { runId: runId ?? '' };
    await this.history(trace, (client, options) =>
      client.storeMeasure({ organizationId, id, name, value: printJson(value), ...about }, options),
    );
    return id;
  }

  async recordFor(
    run: ActingRun,
    given: Json,
    { key, trace }: { key: string | undefined; trace: Trace },
  ) {
    const measure = checked(measureSchema, given);
    const text = printJson(given);
    if (run.redactor && run.redactor.text(text) !== text) {
      throw failedPrecondition(
        `The measure "${measure.name}" would store a value that the organization redacts.`,
      );
    }
    if (run.spec.isDry) return;
    const { subject } = run.spec;
    const own = subject ? { subject: { ...subject, keys: {} } } : { runId: run.id };
    const about = measure.subject || measure.runId ? {} : own;
    await this.record(
      { organizationId: run.organizationId, trace },
      { ...measure, id: measure.id ?? key, ...about },
    );
  }
}
