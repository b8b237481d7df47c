import { AppShell, Badge, Burger, Group, NavLink } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useEffect } from 'react';
import { Outlet, NavLink as RouteLink, useLocation } from 'react-router';
import { MOST_WAITING, useWaitingForMe } from '../inbox/waiting';
import { SignedIn, useCan } from '../session/session';
import { Steady } from '../ui/steady';
import { Account } from './account';
import { Logo } from './logo';
import { PLACES } from './places';

export function Shell() {
  return (
    <SignedIn>
      <Frame />
    </SignedIn>
  );
}

function Frame() {
  const can = useCan();
  const { pathname } = useLocation();
  // On a phone the window itself scrolls, and a new view is to start at its top.
  useEffect(() => {
    scrollTo(0, 0);
  }, [pathname]);
  const [isOpen, menu] = useDisclosure();
  const waiting = useWaitingForMe().data?.length ?? 0;
  const count = waiting > 0 && (
    <Badge size="sm" aria-label={`${waiting} waiting`}>
      {waiting}
      {waiting === MOST_WAITING && '+'}
    </Badge>
  );

  return (
    <AppShell
      header={{ height: { base: 52, sm: 0 } }}
      navbar={{ width: 204, breakpoint: 'sm', collapsed: { mobile: !isOpen } }}
    >
      <a className="skip-link" href="#content">
        Skip to the content
      </a>
      <AppShell.Header hiddenFrom="sm">
        <Group h="100%" px="md" justify="space-between">
          <Logo />
          <Burger
            size="sm"
            opened={isOpen}
            onClick={menu.toggle}
            aria-label="Menu"
            aria-expanded={isOpen}
          />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="xs" className="sidebar" aria-label="Areas" data-open={isOpen}>
        <AppShell.Section p="xs" mb="sm" visibleFrom="sm">
          <Logo />
        </AppShell.Section>
        <AppShell.Section grow>
          {PLACES.filter(({ needs }) => can(needs)).map(({ to, label, icon: Icon }) => (
            <NavLink
              key={to}
              component={RouteLink}
              to={to}
              label={label}
              leftSection={<Icon size={17} />}
              rightSection={to === '/inbox' && count}
              onClick={menu.close}
            />
          ))}
        </AppShell.Section>
        <Account />
      </AppShell.Navbar>
      <AppShell.Main id="content" tabIndex={-1}>
        <Steady layout={pathname}>
          <Outlet />
        </Steady>
      </AppShell.Main>
    </AppShell>
  );
}
