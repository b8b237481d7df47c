import { TextInput } from '@mantine/core';
import { variablesReadBy } from '@penstock/graph';
import { ownMember } from '@penstock/json';
import { useMemo } from 'react';
import type { Definition } from '../graph/model';
import { useVariables } from '../pipelines/queries';
import { More, useInParts } from '../ui/table';

const VARIABLES_AT_A_TIME = 10;

interface Props {
  definition: Definition;
  values: Record<string, string>;
  onChange: (values: Record<string, string>) => void;
}

/** Values for a backtest in place of the stored ones. The variables that the draft reads come first. */
export function OtherVariables({ definition, values, onChange }: Props) {
  const stored = useVariables().data ?? [];
  const read = useMemo(() => new Set(variablesReadBy(definition ?? null)), [definition]);
  const { shown, pages } = useInParts(
    stored.toSorted((left, right) => Number(read.has(right.name)) - Number(read.has(left.name))),
    VARIABLES_AT_A_TIME,
  );
  if (stored.length === 0) return null;
  return (
    <details>
      <summary>Try other values of variables</summary>
      {shown.map(({ name, value }) => (
        <TextInput
          key={name}
          label={name}
          mb={6}
          value={ownMember(values, name) ?? value}
          onChange={({ target }) => onChange({ ...values, [name]: target.value })}
        />
      ))}
      <More of={pages} />
    </details>
  );
}
