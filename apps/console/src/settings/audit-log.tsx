import { Text, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { AuditService } from '@penstock/api';
import { parseJson } from '@penstock/json';
import { ScrollText } from 'lucide-react';
import { validate as isUuid } from 'uuid';
import { usePages } from '../data/calls';
import { useSearch } from '../data/search';
import { shown } from '../forms/scalars';
import { objectOf, textOf } from '../forms/schema';
import { Clamped, Time } from '../ui/bits';
import { Section } from '../ui/page';
import { Listing } from '../ui/table';
import { actorName } from '../ui/words';

/** A pipeline or an API key is recorded under its id. Its name is then shown, with the id among the details. */
function Target({ target, detailJson }: { target: string; detailJson: string }) {
  const detail = objectOf(parseJson(detailJson || '{}'));
  const name = isUuid(target) && (textOf(detail.key) || textOf(detail.name));
  const details = Object.entries({ ...(name && { id: target }), ...detail });
  return (
    <>
      {name || target}
      <Text size="xs" c="dimmed" lineClamp={3}>
        {details.map(([each, value]) => `${each}: ${shown(value)}`).join(' · ')}
      </Text>
    </>
  );
}

export function AuditLog() {
  const [search, setSearch] = useSearch();
  const filter = useDebouncedCallback(
    (name: string, text: string) => setSearch({ [name]: text.trim() }),
    250,
  );
  const entries = usePages({
    method: AuditService.method.listAuditEntries,
    input: { action: search('action'), target: search('target') },
    itemsOf: (page) => page.entries,
    isLive: true,
  });
  const box = (name: string, label: string, placeholder: string) => (
    <TextInput
      type="search"
      w={240}
      aria-label={label}
      placeholder={placeholder}
      defaultValue={search(name)}
      onChange={({ target }) => filter(name, target.value)}
    />
  );
  return (
    <Section
      title="Audit log"
      about="Who changed what."
      actions={
        <>
          {box('action', 'Action', 'Action, such as pipeline.updated')}
          {box('target', 'Target', 'Id or name of the target')}
        </>
      }
    >
      <Listing
        query={entries}
        keyOf={({ id }) => id}
        empty={{
          icon: ScrollText,
          title: 'No entries',
          children: 'An action or a target must match in full.',
        }}
        columns={{
          When: ({ occurredAt }) => <Time at={occurredAt} />,
          Who: ({ actor }) => <Clamped>{actorName(actor)}</Clamped>,
          Action: ({ action }) => <code className="figures">{action}</code>,
          Target: (entry) => <Target {...entry} />,
        }}
      />
    </Section>
  );
}
