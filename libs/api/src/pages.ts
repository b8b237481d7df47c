const LARGEST_PAGE = 500;

/** Reads a list to its end, or until it has `limit` items. */
export async function readAll<Page extends { nextPageToken: string }, Item>(
  fetchPage: (page: { pageSize: number; pageToken: string }) => Promise<Page>,
  itemsOf: (page: Page) => Item[],
  limit = Infinity,
): Promise<Item[]> {
  const items: Item[] = [];
  let pageToken = '';
  do {
    const pageSize = Math.min(LARGEST_PAGE, limit - items.length);
    const page = await fetchPage({ pageSize, pageToken });
    items.push(...itemsOf(page));
    pageToken = page.nextPageToken;
  } while (pageToken !== '' && items.length < limit);
  return items;
}
