import { useQuery } from '@connectrpc/connect-query';
import { Alert, Text } from '@mantine/core';
import { RunStatus, ScheduleOverviewService, ScheduleService, type Schedule } from '@penstock/api';
import { CalendarClock } from 'lucide-react';
import { LIVE_MS, useAll } from '../data/calls';
import { Action, IN_A_ROW } from '../ui/action';
import { Nothing, Pill, RunLink, Status, Time } from '../ui/bits';
import { Section } from '../ui/page';
import { Listing } from '../ui/table';
import { EditSchedule, NewSchedule } from './schedule-form';

const { listSchedules, updateSchedule, deleteSchedule, setScheduleBrake } = ScheduleService.method;

/** A scenario's file or a graph's loop sets such a schedule, so here it can only be disabled. */
const isManaged = (key: string) => key.includes(':');

export function Schedules() {
  const schedules = useAll({ method: listSchedules, input: {}, itemsOf: (page) => page.schedules });
  const overview = useQuery(
    ScheduleOverviewService.method.getScheduleOverview,
    {},
    { refetchInterval: LIVE_MS },
  ).data;
  const statusOf = ({ key }: Schedule) => overview?.schedules.find((each) => each.key === key);
  const isBraked = overview?.braked ?? false;
  const actions = (
    <>
      <Action
        method={setScheduleBrake}
        input={{ braked: !isBraked }}
        warning={
          isBraked
            ? undefined
            : 'No schedule fires until they are released, and what was due meanwhile never runs.'
        }
      >
        {isBraked ? 'Release all' : 'Stop all'}
      </Action>
      <NewSchedule />
    </>
  );

  return (
    <Section title="Schedules" about="Each starts a durable run at set times." actions={actions}>
      {isBraked && <Alert color="yellow">All schedules are stopped.</Alert>}
      <Listing
        query={schedules}
        keyOf={({ key }) => key}
        empty={{
          icon: CalendarClock,
          title: 'No schedules',
          children: 'An editor can add one here, or in a scenario file.',
        }}
        columns={{
          Key: ({ key }) => <b>{key}</b>,
          Pipeline: ({ pipeline }) => pipeline,
          When: ({ cron, timezone }) => (
            <>
              <code>{cron}</code>
              <Text size="xs" c="dimmed">
                {timezone}
              </Text>
            </>
          ),
          Next: (each) =>
            each.enabled === false ? (
              <Pill tone="quiet">Disabled</Pill>
            ) : (
              <Time at={statusOf(each)?.nextDueAt} />
            ),
          Last: (each) => {
            const { lastDueAt, lastRunId = '', lastWasLate, lastRunStatus } = statusOf(each) ?? {};
            return lastDueAt ? (
              <>
                <Time at={lastDueAt} /> <RunLink id={lastRunId} />{' '}
                {lastRunStatus ? <Status status={RunStatus[lastRunStatus]} /> : null}{' '}
                {lastWasLate && <Pill tone="warn">Late</Pill>}
              </>
            ) : (
              <Nothing />
            );
          },
        }}
        actions={(schedule) => <Controls schedule={schedule} />}
      />
    </Section>
  );
}

function Controls({ schedule }: { schedule: Schedule }) {
  const { key, enabled = true } = schedule;
  return (
    <>
      {!isManaged(key) && <EditSchedule schedule={schedule} />}
      <Action
        {...IN_A_ROW}
        method={updateSchedule}
        input={{ schedule: { key, enabled: !enabled } }}
      >
        {enabled ? 'Disable' : 'Enable'}
      </Action>
      {!isManaged(key) && (
        <Action
          {...IN_A_ROW}
          method={deleteSchedule}
          input={{ key }}
          warning={`"${key}" will not fire again.`}
        >
          Delete
        </Action>
      )}
    </>
  );
}
