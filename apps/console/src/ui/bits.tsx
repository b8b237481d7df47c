import { timestampDate, type Timestamp } from '@bufbuild/protobuf/wkt';
import { ActionIcon, Anchor, CopyButton, Paper, Text, Tooltip } from '@mantine/core';
import { Check, Copy, type LucideIcon } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'react-router';
import { toneOf, type Tone } from './tones';
import { actorName, shortId, spelledOut } from './words';

export function Pill({ tone, children }: { tone: Tone; children: ReactNode }) {
  return (
    <span className="pill" data-tone={tone}>
      <span>{children}</span>
    </span>
  );
}

/** A rule that said no is told apart from something that broke. */
export function Status({ status, errorClass }: { status: string; errorClass?: string | null }) {
  const shown = errorClass === 'rejected' ? 'REJECTED' : status;
  return <Pill tone={toneOf(shown)}>{spelledOut(shown)}</Pill>;
}

const SHORT = {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
} as const;
const THIS_YEAR = new Intl.DateTimeFormat(undefined, { ...SHORT, second: '2-digit' });
const ANOTHER_YEAR = new Intl.DateTimeFormat(undefined, { ...SHORT, year: 'numeric' });

export function Time({ at }: { at: Timestamp | string | null | undefined }) {
  if (!at) return <Nothing />;
  const date = typeof at === 'string' ? new Date(at) : timestampDate(at);
  const format = date.getFullYear() === new Date().getFullYear() ? THIS_YEAR : ANOTHER_YEAR;
  return (
    <time className="figures" dateTime={date.toISOString()} title={date.toISOString()}>
      {format.format(date)}
    </time>
  );
}

export function Nothing() {
  return <Muted>–</Muted>;
}

export function Muted({ children }: { children: ReactNode }) {
  return (
    <Text span inherit c="dimmed">
      {children}
    </Text>
  );
}

/** A cell's text, cut short so that a long name does not make its row fill the screen. */
export function Clamped({ children }: { children: string }) {
  if (!children) return <Nothing />;
  return (
    <Text inherit lineClamp={3} title={children}>
      {children}
    </Text>
  );
}

export function RunLink({ id }: { id: string }) {
  if (!id) return <Nothing />;
  return (
    <Anchor component={Link} to={`/runs/${id}`} inherit className="figures">
      <code>{shortId(id)}</code>
    </Anchor>
  );
}

/** The name in a row of a table, which leads to that thing's page. */
export function NameLink({ to, children }: { to: string; children: ReactNode }) {
  return (
    <Anchor component={Link} to={to} inherit fw={580} c="inherit">
      {children}
    </Anchor>
  );
}

/** Who made a version or a candidate, and when. */
export function Byline({ by, at }: { by: string; at: Timestamp | undefined }) {
  return (
    <Text size="xs" c="dimmed">
      {actorName(by)} · <Time at={at} />
    </Text>
  );
}

export const pipelinePath = (key: string) => `/pipelines/${encodeURIComponent(key)}`;

/** Those with no value are left out. */
export function Facts({ of: facts }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => Boolean(value))
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: {
  icon: LucideIcon;
  label: string;
  onClick: () => void;
  disabled?: boolean;
}) {
  return (
    <Tooltip label={label}>
      <ActionIcon variant="subtle" color="gray" aria-label={label} {...rest}>
        <Icon size={16} />
      </ActionIcon>
    </Tooltip>
  );
}

export function CopyIcon({ text, what }: { text: string; what: string }) {
  return (
    <CopyButton value={text}>
      {({ copied, copy }) => (
        <IconButton icon={copied ? Check : Copy} label={`Copy ${what}`} onClick={copy} />
      )}
    </CopyButton>
  );
}

export function Figure({ label, children }: { label: string; children: ReactNode }) {
  return (
    <Paper withBorder px="sm" py={10} className="figure" role="group" aria-label={label}>
      <Text size="xs" c="dimmed">
        {label}
      </Text>
      <Text fz={22} fw={620} lh={1.3} className="figures">
        {children}
      </Text>
    </Paper>
  );
}
