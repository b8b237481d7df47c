import { invalidField } from '@penstock/api';

const DEFAULT_PAGE_SIZE = 50;
const LARGEST_PAGE_SIZE = 500;

export interface PageRequest {
  pageSize: number;
  pageToken: string;
}

export interface Page {
  size: number;
  /** Read this many rows: the one past the page shows that there is another. */
  limit: number;
  /** The sort key of the last row of the page before. */
  after: string | undefined;
}

const TOKEN_PREFIX = 'after:';

/** `isCursor` keeps a made-up token away from the database. */
export function readPage(
  { pageSize, pageToken }: PageRequest,
  isCursor: (cursor: string) => boolean = () => true,
): Page {
  if (pageSize < 0) throw invalidField('pageSize', 'This cannot be negative.');
  const size = Math.min(pageSize || DEFAULT_PAGE_SIZE, LARGEST_PAGE_SIZE);
  if (pageToken === '') return { size, limit: size + 1, after: undefined };

  const token = Buffer.from(pageToken, 'base64url').toString();
  const after = token.slice(TOKEN_PREFIX.length);
  if (!token.startsWith(TOKEN_PREFIX) || !isCursor(after)) {
    throw invalidField('pageToken', 'This is not a token that this list gave out.');
  }
  return { size, limit: size + 1, after };
}

export function pageOf<Row>(rows: Row[], size: number, cursorOf: (row: Row) => string | number) {
  const items = rows.slice(0, size);
  const last = rows.length > size ? items.at(-1) : undefined;
  const token = last === undefined ? '' : `${TOKEN_PREFIX}${cursorOf(last)}`;
  return { items, nextPageToken: Buffer.from(token).toString('base64url') };
}
