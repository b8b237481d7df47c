import type { Page } from '@penstock/service-kit';
import { MoreThan, type FindOperator } from 'typeorm';

/** The columns that several tables have. */
export const columns = {
  id: { type: 'uuid', primary: true },
  organizationId: { type: 'uuid', name: 'organization_id' },
  text: { type: 'text' },
  textList: { type: 'text', array: true },
  createdAt: { type: 'timestamptz', name: 'created_at' },
  updatedAt: { type: 'timestamptz', name: 'updated_at' },
} as const;

/** The primary key of what an organization knows by name. */
export const namedInOrganization = {
  organizationId: { ...columns.organizationId, primary: true },
  name: { type: 'text', primary: true },
} as const;

/** Matches the names that follow the page before. No name is empty. */
export function afterPage(page: Page): FindOperator<string> {
  return MoreThan(page.after ?? '');
}

/** Finds a page of an organization's rows, by name. */
export function pageByName(organizationId: string, page: Page) {
  return {
    where: { organizationId, name: afterPage(page) },
    order: { name: 'ASC' },
    take: page.limit,
  } as const;
}

/** Finds a page of an organization's rows, by key. */
export function pageByKey(organizationId: string, page: Page) {
  return {
    where: { organizationId, key: afterPage(page) },
    order: { key: 'ASC' },
    take: page.limit,
  } as const;
}
