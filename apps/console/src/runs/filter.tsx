import { Button, Group, NativeSelect, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { SEARCH_STATUSES, timestampOf } from '@penstock/api';
import { Search, X } from 'lucide-react';
import { useMemo } from 'react';
import { useSearch } from '../data/search';
import { usePipelines } from '../pipelines/queries';
import { spelledOut } from '../ui/words';

const TYPING_MS = 250;
const SPANS = [
  { value: '', label: 'Any time' },
  { value: '1', label: 'The last hour' },
  { value: '24', label: 'The last day' },
  { value: '168', label: 'The last week' },
  { value: 'between', label: 'From and to' },
];
const STATUSES = [
  { value: '', label: 'Any status' },
  ...SEARCH_STATUSES.map((value) => ({ value, label: spelledOut(value) })),
];

const instantOf = (text: string) =>
  Date.parse(text) >= 0 ? timestampOf(new Date(text)) : undefined;

/** An instant as a field for a date and a time has it, which is in the browser's time zone. */
function localText(text: string): string {
  const date = new Date(text);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** The filters of a list of runs, which live in the URL, with their fields. */
export function useRunFilter(only: string | undefined) {
  const [search, setSearch] = useSearch();
  const type = {
    q: useDebouncedCallback((q: string) => setSearch({ q }), TYPING_MS),
    where: useDebouncedCallback((where: string) => setSearch({ where }), TYPING_MS),
  };
  const pipelines = usePipelines().data ?? [];
  const hours = Number(search('hours'));
  const recently = useMemo(
    () => (hours > 0 ? timestampOf(new Date(Date.now() - hours * 3_600_000)) : undefined),
    [hours],
  );
  const chosen = only ?? search('pipeline');
  // The list shows a run's pipeline too.
  const isKey = !chosen && pipelines.some(({ key }) => key === search('q'));
  const filter = {
    pipeline: isKey ? search('q') : chosen,
    text: isKey ? '' : search('q'),
    statuses: SEARCH_STATUSES.filter((each) => each === search('status')),
    where: search('where')
      .split(/,\s*(?=[^\s<>=,]+\s*[<>=])/)
      .filter(Boolean),
    violationCode: search('violation'),
    since: recently ?? instantOf(search('from')),
    until: recently ? undefined : instantOf(search('to')),
  };

  const choice = (name: string, label: string) => ({
    'aria-label': label,
    value: search(name),
    onChange: ({ target }: { target: { value: string } }) => setSearch({ [name]: target.value }),
  });
  const box = (name: keyof typeof type, label: string) => ({
    type: 'search',
    'aria-label': label,
    defaultValue: search(name),
    onChange: ({ target }: { target: { value: string } }) => type[name](target.value.trim()),
  });
  const instant = (name: string, label: string) => (
    <TextInput
      type="datetime-local"
      aria-label={label}
      defaultValue={localText(search(name))}
      onChange={({ target }) =>
        setSearch({ [name]: target.value && new Date(target.value).toISOString() })
      }
    />
  );
  const [indexed] = pipelines
    .filter(({ id, key }) => !chosen || chosen === id || chosen === key)
    .flatMap(({ index }) => Object.keys(index));
  const isBetween =
    search('hours') === 'between' || (!recently && Boolean(search('from') || search('to')));

  const fields = (
    <Group gap="xs">
      <TextInput
        {...box('q', 'Search runs')}
        w={330}
        leftSection={<Search size={15} />}
        placeholder="A subject, a key or any id"
      />
      {(indexed || search('where')) && (
        <TextInput
          {...box('where', 'Indexed values')}
          w={210}
          placeholder={`Such as ${indexed}=1 or ${indexed}>1`}
        />
      )}
      {!only && pipelines.length > 0 && (
        <NativeSelect
          {...choice('pipeline', 'Pipeline')}
          maw={220}
          data={[{ value: '', label: 'Any pipeline' }, ...pipelines.map(({ key }) => key)]}
        />
      )}
      <NativeSelect {...choice('status', 'Status')} data={STATUSES} />
      <NativeSelect
        aria-label="Time"
        data={SPANS}
        value={isBetween ? 'between' : search('hours')}
        onChange={({ target }) => setSearch({ hours: target.value, from: '', to: '' })}
      />
      {isBetween && instant('from', 'From')}
      {isBetween && instant('to', 'To')}
      {filter.violationCode && (
        <Button
          variant="light"
          rightSection={<X size={15} aria-label="Remove this filter" />}
          onClick={() => setSearch({ violation: '' })}
        >
          Only with {filter.violationCode}
        </Button>
      )}
    </Group>
  );
  // "From and to" filters nothing until one of its times is given.
  const isFiltered =
    recently !== undefined ||
    ['q', 'where', 'pipeline', 'status', 'from', 'to', 'violation'].some(search);
  return { filter, isFiltered, fields };
}

export type RunFilter = ReturnType<typeof useRunFilter>['filter'];
