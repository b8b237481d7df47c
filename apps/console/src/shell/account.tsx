import { Avatar, Menu, NavLink, useMantineColorScheme } from '@mantine/core';
import { Check, ChevronsUpDown, LogOut } from 'lucide-react';
import { chooseOrganization, signOut } from '../session/credentials';
import { useSession } from '../session/session';
import { actorName } from '../ui/words';

const SCHEMES = [
  ['auto', 'As the system'],
  ['light', 'Light'],
  ['dark', 'Dark'],
] as const;

const tick = (isChosen: boolean) => isChosen && <Check size={15} aria-label="Chosen" />;

function switchTo(organizationId: string): void {
  chooseOrganization(organizationId);
  location.assign('/console/');
}

export function Account() {
  const { standing, standings } = useSession();
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  return (
    <Menu position="top-start" width={220} withinPortal={false}>
      <Menu.Target>
        <NavLink
          component="button"
          noWrap
          label={standing.organizationName}
          description={standing.actor.startsWith('key:') ? 'By API key' : actorName(standing.actor)}
          leftSection={
            <Avatar
              size={26}
              radius="sm"
              color="brand"
              name={standing.organizationName}
              aria-hidden
            />
          }
          rightSection={<ChevronsUpDown size={14} />}
          disableRightSectionRotation
        />
      </Menu.Target>
      <Menu.Dropdown>
        {standings.length > 1 && <Menu.Label>Organization</Menu.Label>}
        {standings.length > 1 &&
          standings.map(({ organizationId: id, organizationName }) => (
            <Menu.Item
              key={id}
              rightSection={tick(id === standing.organizationId)}
              onClick={() => switchTo(id)}
            >
              {organizationName}
            </Menu.Item>
          ))}
        <Menu.Label>Appearance</Menu.Label>
        {SCHEMES.map(([scheme, label]) => (
          <Menu.Item
            key={scheme}
            rightSection={tick(scheme === colorScheme)}
            onClick={() => setColorScheme(scheme)}
          >
            {label}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item leftSection={<LogOut size={15} />} onClick={signOut}>
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
