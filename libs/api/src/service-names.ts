// Restate has one set of service names for a whole installation, while each organization chooses
// the names of its own pipelines. This file translates between the two. Journals and objects' state
// are stored under these names, so none of it may change.
import { BUILT_IN_PIPELINES } from './built-ins';
import type { CodeNames } from './gen/penstock/registry/v1/code_pb';

export type Names = Omit<CodeNames, '$typeName'>;

const prefixOf = ({ namespace }: Names) => `penstock-${namespace}-`;

/** The service that an organization's code reaches when it calls a name. */
export function calledServiceOf(names: Names, name: string): string {
  return names.plainNames.includes(name) ? name : prefixOf(names) + name;
}

/** The service that runs a pipeline. Code cannot call those of the built-in pipelines. */
export function serviceNameOf(names: Names, pipeline: string): string {
  return BUILT_IN_PIPELINES.includes(pipeline)
    ? `penstock-${pipeline}-${names.organizationId}`
    : calledServiceOf(names, pipeline);
}

/** A service's name as the organization's code wrote it. */
export function writtenNameOf(names: Names, service: string): string {
  const prefix = prefixOf(names);
  return service.startsWith(prefix) ? service.slice(prefix.length) : service;
}

/** The pipeline that a service runs, or `undefined` if the service is not this organization's. */
export function pipelineNameOf(names: Names, service: string): string | undefined {
  return [writtenNameOf(names, service), ...BUILT_IN_PIPELINES].find(
    (name) => serviceNameOf(names, name) === service,
  );
}
