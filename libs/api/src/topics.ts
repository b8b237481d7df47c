/** The names under which the registry announces changes, and the other services cache answers. */
export const topics = {
  token: (hash: string) => `token/${hash}`,
  trigger: (organizationId: string, trigger: string) => `trigger/${organizationId}/${trigger}`,
  environment: (organizationId: string) => `environment/${organizationId}`,
  secret: (organizationId: string, name: string) => `secret/${organizationId}/${name}`,
  connection: (organizationId: string, name: string) => `connection/${organizationId}/${name}`,
  /** By id, and by key. */
  pipeline: (organizationId: string, name: string) => `pipeline/${organizationId}/${name}`,
  webhook: (id: string) => `webhook/${id}`,
  schedules: (organizationId: string) => `schedules/${organizationId}`,
  people: (organizationId: string) => `people/${organizationId}`,
  /** Outdates what is known of every token. */
  memberships: 'memberships',
  scheduledOrganizations: 'schedules',
  reviews: 'reviews',
  lifecycleTriggers: 'listeners',
};
