import { toJson } from '@bufbuild/protobuf';
import {
  AuditService,
  GetScheduleOverviewResponseSchema,
  ListAuditEntriesResponseSchema,
  PipelineService,
  problemDocument,
  readAll,
  ScheduleOverviewService,
} from '@penstock/api';
import { z } from 'zod';
import { builtIn, type BuiltIn } from './built-in';
import { CONTEXT_TOOLS } from './contexts';
import { MESSAGE_TOOLS } from './messages';
import { SCENARIO_PLAN } from './plans';
import { RUN_TOOLS } from './runs';
import { WIDGET_TOOLS } from './widgets';

const WHOLE = { alwaysEmitImplicit: true };

export const BUILT_INS: BuiltIn[] = [
  ...RUN_TOOLS,
  SCENARIO_PLAN,
  ...MESSAGE_TOOLS,
  ...CONTEXT_TOOLS,
  ...WIDGET_TOOLS,

  builtIn({
    name: 'schedule_overview',
    description: 'Lists the schedules, with when each last fired and is next due.',
    permission: 'pipeline:read',
    effect: 'reads',
    input: z.object({}),
    async run(_, reach) {
      const overview = await reach.client(ScheduleOverviewService).getScheduleOverview({});
      return Object(toJson(GetScheduleOverviewResponseSchema, overview, WHOLE));
    },
  }),

  builtIn({
    name: 'audit_list',
    description: 'Lists who has changed what, the newest first.',
    permission: 'org:admin',
    effect: 'reads',
    input: z.object({
      action: z.string().optional().describe('Such as run.cancelled.'),
      target: z.string().optional(),
      limit: z.int().min(1).max(100).default(20),
      pageToken: z.string().optional().describe('The nextPageToken of the page before.'),
    }),
    async run({ limit: pageSize, ...search }, reach) {
      const page = await reach.client(AuditService).listAuditEntries({ ...search, pageSize });
      return Object(toJson(ListAuditEntriesResponseSchema, page, WHOLE));
    },
  }),

  builtIn({
    name: 'doctor_check',
    description: 'Lists what is wrong in the features folder that is being served.',
    permission: 'pipeline:read',
    effect: 'reads',
    input: z.object({}),
    async run(_, reach) {
      const problems = await readAll(reach.client(PipelineService).listCodeProblems, (page) =>
        page.problems.map(problemDocument),
      );
      return { ok: problems.every(({ warning }) => warning), problems };
    },
  }),
];
