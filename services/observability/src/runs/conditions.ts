import type { RunFilters, ValueTest } from '@penstock/api';
import { firstIdAt } from '@penstock/service-kit';
import { NOT_DELETED } from './read';
import { storedValue } from './values';

/** A filter that is left out, or empty, matches every run. */
export interface RunSearch extends Partial<RunFilters> {
  organizationId: string;
  pipelineId?: string | undefined;
  /** This also matches a run whose payload has such a member, so check the runs that it gives. */
  startedBy?: string | undefined;
  beforeId?: string | undefined;
  /** No index has this, since one would slow down every run's record. */
  idSuffix?: string;
  /** Only runs that have succeeded or failed, and have not been erased. */
  isDecided?: boolean;
}

/** Writes a search's conditions in SQL, and gathers their parameters. Use one for each statement. */
export class Conditions {
  readonly values: unknown[] = [];

  constructor(private readonly search: RunSearch) {}

  parameter(value: unknown): string {
    return `$${this.values.push(value)}`;
  }

  /** The organization and the range of ids, for a table that has a run's id in this column. */
  range(id: 'id' | 'run_id'): string {
    const { organizationId, since, until, beforeId, idPrefix = '', idSuffix } = this.search;
    const digits = idPrefix.replaceAll('-', '');
    return this.all([
      ['organization_id =', organizationId],
      [`${id} >=`, since && firstIdAt(since.getTime())],
      [`${id} <`, until && firstIdAt(until.getTime())],
      [`${id} <`, beforeId],
      [`right(${id}::text, 8) =`, idSuffix],
      [`${id} >=`, digits && digits.padEnd(32, '0')],
      [`${id} <=`, digits && digits.padEnd(32, 'f')],
    ]);
  }

  /** All that an index of `runs` can test, but for the status. */
  labels(): string {
    const { pipelineId, errorClass, subjectType, subjectId, correlationId, traceId } = this.search;
    const labels = this.all([
      ['pipeline_id =', pipelineId],
      ['error_class =', errorClass],
      ['subject_type =', subjectType],
      ['subject_id =', subjectId],
      ['correlation_id =', correlationId],
      ['trace_id =', traceId],
    ]);
    return `${this.range('id')} and ${labels}`;
  }

  /** One condition for each status, of which a run must meet one. */
  statuses(): string[] {
    const conditions = (this.search.statuses ?? []).map((status) => {
      if (status === 'REJECTED') return `error_class = 'rejected'`;
      if (status === 'ERRORED') return `status = 'FAILED' and error_class <> 'rejected'`;
      return `status = ${this.parameter(status)}`;
    });
    return conditions.length > 0 ? conditions : ['true'];
  }

  /** What a row of `runs` must meet besides its labels and its status. */
  rest(): string {
    const { organizationId, startedBy, isDecided, kinds = [], valueTests = [] } = this.search;
    const hasValue = (test: ValueTest) =>
      `(select true from run_values where organization_id = ${this.parameter(organizationId)}
        and run_id = runs.id and (${this.value(test)}) is true limit 1)`;
    return [
      `kind <> 'TEST'`,
      NOT_DELETED,
      this.all([
        ['coalesce(summary, document) like', startedBy && containing('startedBy', startedBy)],
      ]),
      ...(isDecided ? [`status in ('SUCCEEDED', 'FAILED') and is_erased is null`] : []),
      ...(kinds.length > 0 ? [`kind = any(${this.parameter(kinds)})`] : []),
      ...valueTests.map(hasValue),
    ].join(' and ');
  }

  /** For a row of `run_values`. A number is compared with numbers, and text with text. */
  value(test: ValueTest): string {
    const { name, value, number } = storedValue(test);
    const named = `name = ${this.parameter(name)}`;
    if (test.comparison === '=') return `${named} and value = ${this.parameter(value)}`;
    return number === null
      ? `${named} and value ${test.comparison} ${this.parameter(value)} and number is null`
      : `${named} and number ${test.comparison} ${this.parameter(number)}`;
  }

  private all(tests: [test: string, value: string | undefined][]): string {
    const given = tests.flatMap(([test, value]) =>
      value ? `${test} ${this.parameter(value)}` : [],
    );
    return given.join(' and ') || 'true';
  }
}

/** A pattern for the JSON text that has a member, at any depth. */
export function containing(name: string, value: string): string {
  const member = `${JSON.stringify(name)}:${JSON.stringify(value)}`;
  return `%${member.replace(/[\\%_]/g, '\\$&')}%`;
}
