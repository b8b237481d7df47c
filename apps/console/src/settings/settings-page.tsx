import {
  ApiKeyService,
  AuditService,
  ChannelService,
  ConnectionService,
  MemberService,
  OrganizationService,
  SecretService,
  VariableService,
} from '@penstock/api';
import { TabbedPage } from '../ui/page';
import { AuditLog } from './audit-log';
import { Channels } from './channels';
import { Connections } from './connections';
import { Keys } from './keys';
import { Members } from './members';
import { OrganizationSettings } from './organization';
import { Secrets, Variables } from './values';

const SECTIONS = [
  { path: 'members', label: 'Members', needs: MemberService.method.listMembers, View: Members },
  { path: 'keys', label: 'Keys', needs: ApiKeyService.method.listApiKeys, View: Keys },
  { path: 'secrets', label: 'Secrets', needs: SecretService.method.listSecrets, View: Secrets },
  {
    path: 'connections',
    label: 'Connections',
    needs: ConnectionService.method.listConnections,
    View: Connections,
  },
  {
    path: 'variables',
    label: 'Variables',
    needs: VariableService.method.listVariables,
    View: Variables,
  },
  {
    path: 'channels',
    label: 'Channels',
    needs: ChannelService.method.listChannels,
    View: Channels,
  },
  {
    path: 'organization',
    label: 'Organization',
    needs: OrganizationService.method.updateOrganization,
    View: OrganizationSettings,
  },
  {
    path: 'audit',
    label: 'Audit log',
    needs: AuditService.method.listAuditEntries,
    View: AuditLog,
  },
];

export function SettingsPage() {
  return <TabbedPage title="Settings" base="/settings" sections={SECTIONS} />;
}
