import { Group, Text } from '@mantine/core';
import { printJson, type Json } from '@penstock/json';
import { Pill } from '../ui/bits';
import { More, useInParts } from '../ui/table';
import { spelledOut } from '../ui/words';
import { CHANGE_TONES, type Change } from './diff';

const LONGEST_VALUE = 600;
/** What follows the list, such as the history or a dialog's buttons, has to stay within reach. */
const CHANGES_AT_A_TIME = 20;

function shortened(value: Json): string {
  const text = printJson(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

export function Changes({ changes }: { changes: Change[] }) {
  const { shown, pages } = useInParts(changes, CHANGES_AT_A_TIME);
  if (changes.length === 0) {
    return (
      <Text size="sm" c="dimmed">
        Nothing differs but the layout.
      </Text>
    );
  }
  return (
    <>
      <ul className="rows" aria-label="Changes">
        {shown.map(({ kind, title, details }, index) => (
          <li key={index}>
            <Group justify="space-between" wrap="nowrap">
              <Text size="sm" fw={560} className="prose">
                {title}
              </Text>
              <Pill tone={CHANGE_TONES[kind]}>{spelledOut(kind)}</Pill>
            </Group>
            <Details details={details} />
          </li>
        ))}
      </ul>
      <More of={pages} />
    </>
  );
}

function Details({ details }: Pick<Change, 'details'>) {
  const { shown, pages } = useInParts(details, CHANGES_AT_A_TIME);
  return (
    <>
      {shown.map(({ path, before, after }) => (
        <div key={path} className="detail mono prose">
          <Text inherit c="dimmed">
            {path}
          </Text>
          {before !== undefined && <del data-tone="bad">{shortened(before)}</del>}{' '}
          {after !== undefined && <ins data-tone="good">{shortened(after)}</ins>}
        </div>
      ))}
      <More of={pages} />
    </>
  );
}
