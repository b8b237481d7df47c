import { useQuery } from '@connectrpc/connect-query';
import { Alert, Anchor, Flex, Text } from '@mantine/core';
import { MessageService, type CodeDefinition } from '@penstock/api';
import { parseJson } from '@penstock/json';
import { useMemo } from 'react';
import { SavedGraph } from '../editor/saved-graph';
import { GraphView } from '../graph/graph-view';
import { useCan } from '../session/session';
import { Facts, Nothing } from '../ui/bits';
import { Body, Section } from '../ui/page';
import { DataTable } from '../ui/table';
import { spelledOut } from '../ui/words';
import { codeOf, usePipeline } from './queries';

const { getTelegramStartLink } = MessageService.method;

export function MainTab() {
  const pipeline = usePipeline();
  const code = codeOf(pipeline);
  return code ? (
    <CodeOverview code={code} cause={pipeline.code?.cause} />
  ) : (
    <SavedGraph pipeline={pipeline} />
  );
}

function CodeOverview({ code, cause }: { code: CodeDefinition; cause: string | undefined }) {
  const { description, kind, file, on, schedule, onCodeChange, handlers, isDescribed, plan } = code;
  const graph = useMemo(() => plan && parseJson(plan), [plan]);
  const tier = plan ? 'Planned scenario' : isDescribed && 'Scenario that an agent carries out';
  const enabled = useCan()(getTelegramStartLink);
  const link = useQuery(getTelegramStartLink, { pipeline: usePipeline().id }, { enabled }).data
    ?.url;
  return (
    <Body width={860}>
      {cause && (
        <Alert color="red" title="It is not being served" className="prose">
          {cause}
        </Alert>
      )}
      {description && (
        <Text size="sm" className="prose">
          {description}
        </Text>
      )}
      <Facts
        of={{
          Kind: tier || spelledOut(kind),
          File: <code>{file}</code>,
          Triggers: on.length > 0 && <code>{on.join(', ')}</code>,
          Schedule: schedule && (
            <>
              <code>{schedule.cron}</code> in {schedule.timezone}
            </>
          ),
          'Start from Telegram': link && (
            <Anchor href={link} target="_blank" rel="noreferrer" inherit className="prose">
              {link}
            </Anchor>
          ),
          'A run that new code cannot replay':
            !tier &&
            {
              end: 'Is ended',
              pause: 'Is paused',
              restart: 'Is restarted',
            }[onCodeChange],
        }}
      />
      {graph && (
        <Section title="Plan">
          <Flex h={480} direction="column">
            <GraphView definition={graph} />
          </Flex>
        </Section>
      )}
      {!tier && (
        <Section title="Handlers">
          <DataTable
            items={handlers}
            keyOf={({ name }) => name}
            columns={{
              Name: ({ name }) => <code>{name}</code>,
              About: (handler) => handler.description ?? <Nothing />,
              'Called by': (handler) =>
                handler.private ? 'Other pipelines' : 'Anyone who may start runs',
            }}
          />
        </Section>
      )}
    </Body>
  );
}
