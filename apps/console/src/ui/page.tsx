import type { DescMethod } from '@bufbuild/protobuf';
import { Anchor, Group, Stack, Text, Title } from '@mantine/core';
import type { ComponentType, ReactNode } from 'react';
import { Link, Navigate, NavLink, useParams } from 'react-router';
import { useCan } from '../session/session';
import { HasTitleContext } from './has-title';

interface Props {
  title: string;
  /** The list that it was opened from. */
  parent?: { to: string; label: string };
  /** Beside the title. */
  badges?: ReactNode;
  actions?: ReactNode;
  tabs?: { to: string; label: string }[];
  children: ReactNode;
}

export function Page({ title, parent, badges, actions, tabs, children }: Props) {
  return (
    <div className="page">
      <title>{`${title} · Penstock`}</title>
      <div className="page-head">
        <Group justify="space-between" gap="xs" mih={36}>
          <Group gap={10} miw={0}>
            {parent && (
              <>
                <Anchor component={Link} to={parent.to} c="dimmed" size="lg">
                  {parent.label}
                </Anchor>
                <Text c="dimmed" aria-hidden>
                  /
                </Text>
              </>
            )}
            <Title order={1} title={title}>
              {title}
            </Title>
            {badges}
          </Group>
          <Group gap="xs">{actions}</Group>
        </Group>
        {tabs && (
          <nav className="tabs" aria-label={title}>
            {tabs.map(({ to, label }) => (
              <NavLink key={to} to={to} end>
                {label}
              </NavLink>
            ))}
          </nav>
        )}
      </div>
      <HasTitleContext value>{children}</HasTitleContext>
    </div>
  );
}

/** The part of a page that scrolls. */
export function Body({ width = 1280, children }: { width?: number; children: ReactNode }) {
  return (
    <div className="page-body" tabIndex={0}>
      <Stack maw={width}>{children}</Stack>
    </div>
  );
}

export function Section({
  title,
  about,
  actions,
  children,
}: {
  title: string;
  about?: string;
  actions?: ReactNode;
  children: ReactNode;
}) {
  return (
    <Stack component="section" gap="xs">
      <Group justify="space-between" gap="xs">
        <div>
          <Title order={2}>{title}</Title>
          {about && (
            <Text size="sm" c="dimmed">
              {about}
            </Text>
          )}
        </div>
        <Group gap="xs">{actions}</Group>
      </Group>
      {children}
    </Stack>
  );
}

interface Tab {
  path: string;
  label: string;
  needs: DescMethod;
  View: ComponentType;
}

/** A page with a tab for each `:section` that the caller may read. */
export function TabbedPage({
  title,
  base,
  sections,
}: {
  title: string;
  base: string;
  sections: Tab[];
}) {
  const can = useCan();
  const { section } = useParams();
  const open = sections.filter(({ needs }) => can(needs));
  const { View } = sections.find(({ path }) => path === section) ?? {};
  if (!View) return <Navigate to={open[0] ? `${base}/${open[0].path}` : '/'} replace />;
  return (
    <Page title={title} tabs={open.map(({ path, label }) => ({ to: `${base}/${path}`, label }))}>
      <Body>
        <View />
      </Body>
    </Page>
  );
}
