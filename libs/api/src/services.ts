import type { DescService } from '@bufbuild/protobuf';
import { BlobService } from './gen/penstock/executor/v1/blobs_pb';
import { BulkActionService } from './gen/penstock/executor/v1/bulk_actions_pb';
import { CodeRunService } from './gen/penstock/executor/v1/code_runs_pb';
import { DeadLetterService } from './gen/penstock/executor/v1/dead_letters_pb';
import { EventService } from './gen/penstock/executor/v1/events_pb';
import { GateService } from './gen/penstock/executor/v1/gate_pb';
import { HelperService } from './gen/penstock/executor/v1/helpers_pb';
import { DurableRunService } from './gen/penstock/executor/v1/runs_pb';
import { ScheduleOverviewService } from './gen/penstock/executor/v1/schedules_pb';
import { SubjectService } from './gen/penstock/executor/v1/subjects_pb';
import { TestService } from './gen/penstock/executor/v1/tests_pb';
import { WorkerService } from './gen/penstock/executor/v1/workers_pb';
import { RequestService } from './gen/penstock/hitl/v1/requests_pb';
import { WidgetService } from './gen/penstock/hitl/v1/widgets_pb';
import { ChannelService } from './gen/penstock/notifier/v1/channels_pb';
import { MessageService } from './gen/penstock/notifier/v1/messages_pb';
import { AuditService } from './gen/penstock/observability/v1/audit_pb';
import { MetricsService } from './gen/penstock/observability/v1/metrics_pb';
import { RunService } from './gen/penstock/observability/v1/runs_pb';
import { WatchService } from './gen/penstock/observability/v1/watch_pb';
import { ApiKeyService } from './gen/penstock/registry/v1/api_keys_pb';
import { ConfigurationService } from './gen/penstock/registry/v1/configuration_pb';
import { ConnectionService } from './gen/penstock/registry/v1/connections_pb';
import { GroupService, MemberService } from './gen/penstock/registry/v1/members_pb';
import { OrganizationService } from './gen/penstock/registry/v1/organizations_pb';
import { PipelineService } from './gen/penstock/registry/v1/pipelines_pb';
import { ScheduleService } from './gen/penstock/registry/v1/schedules_pb';
import { SecretService } from './gen/penstock/registry/v1/secrets_pb';
import { SessionService } from './gen/penstock/registry/v1/sessions_pb';
import { VariableService } from './gen/penstock/registry/v1/variables_pb';
import { WebhookService } from './gen/penstock/registry/v1/webhooks_pb';

/** What users call, and so what reflection lists. */
export const PUBLIC_SERVICES: readonly DescService[] = [
  GateService,
  TestService,
  EventService,
  DurableRunService,
  BulkActionService,
  DeadLetterService,
  SubjectService,
  BlobService,
  ScheduleOverviewService,
  WorkerService,
  CodeRunService,
  HelperService,
  RequestService,
  WidgetService,
  ChannelService,
  MessageService,
  AuditService,
  MetricsService,
  RunService,
  WatchService,
  ApiKeyService,
  ConfigurationService,
  ConnectionService,
  GroupService,
  MemberService,
  OrganizationService,
  PipelineService,
  ScheduleService,
  SecretService,
  SessionService,
  VariableService,
  WebhookService,
];
