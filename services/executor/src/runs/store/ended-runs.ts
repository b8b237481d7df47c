/** The index of an organization's ended runs, by when they ended. */
export function endedRunsOf(organizationId: string) {
  return { table: 'runs', organizationId, key: 'finished_at', indexedIf: 'stage is null' };
}
