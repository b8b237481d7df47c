import { useSearchParams } from 'react-router';

/** A view's choices, kept in its URL. An empty one is left out. */
export function useSearch() {
  const [search, setSearch] = useSearchParams();
  const read = (name: string) => search.get(name) ?? '';
  const write = (changes: Record<string, string>) => {
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    setSearch(next, { replace: true });
  };
  return [read, write] as const;
}

/** The state of a navigation away from a draft that has been saved, or whose graph has gone. */
export const NOTHING_TO_LOSE = 'nothing to lose';
