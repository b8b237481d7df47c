import { timestampMs } from '@bufbuild/protobuf/wkt';
import { topics, type Schedule } from '@penstock/api';
import { Timetable, type Directory, type DirectoryCache } from '@penstock/service-kit';

const CACHE_BYTES = 256 * 1024 * 1024;
/** Roughly what a compiled expression takes. */
const SCHEDULE_BYTES = 4096;

export interface CompiledSchedule {
  id: string;
  settings: Schedule;
  timetable: Timetable;
  /** It and its pipeline are enabled. */
  active: boolean;
  activeSince: number;
}

export interface Schedules {
  schedules: CompiledSchedule[];
  braked: boolean;
}

/** Schedules as the registry has them. The same objects are given until one of them changes. */
export class ScheduleCatalog {
  private readonly organizationIds: DirectoryCache<string[]>;
  private readonly byOrganization: DirectoryCache<Schedules>;

  constructor(directory: Directory) {
    this.organizationIds = directory.cache(CACHE_BYTES);
    this.byOrganization = directory.cache(CACHE_BYTES, ({ schedules }) =>
      schedules.reduce((sum, { settings }) => sum + SCHEDULE_BYTES + settings.inputJson.length, 0),
    );
  }

  organizations(): Promise<string[]> {
    return this.organizationIds.get(
      topics.scheduledOrganizations,
      undefined,
      async (registry, options) => {
        return (await registry.listScheduledOrganizations({}, options)).organizationIds;
      },
    );
  }

  of(organizationId: string): Promise<Schedules> {
    const topic = topics.schedules(organizationId);
    return this.byOrganization.get(topic, undefined, async (registry, options) => {
      const resolved = await registry.resolveSchedules({ organizationId }, options);
      const schedules = resolved.schedules.flatMap(
        ({ id, schedule: settings, active, activeSince }) => {
          if (!settings || !activeSince) return [];
          const timetable = new Timetable(settings.cron, settings.timezone);
          return { id, settings, timetable, active, activeSince: timestampMs(activeSince) };
        },
      );
      return { schedules, braked: resolved.braked };
    });
  }
}
