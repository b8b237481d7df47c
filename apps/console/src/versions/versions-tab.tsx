import { Divider, Group, NativeSelect, Stack, Text, Title, UnstyledButton } from '@mantine/core';
import { PipelineService, type PipelineVersion } from '@penstock/api';
import { parseJson } from '@penstock/json';
import { useMemo } from 'react';
import { usePages } from '../data/calls';
import { useSearch } from '../data/search';
import { GraphView } from '../graph/graph-view';
import { usePipeline, useVersion } from '../pipelines/queries';
import { Action, confirmDone, warn } from '../ui/action';
import { Byline, Pill } from '../ui/bits';
import { JsonView } from '../ui/json-view';
import { Body } from '../ui/page';
import { Loaded } from '../ui/states';
import { More } from '../ui/table';
import { Changes } from './changes';
import { compareCode, compareGraphs } from './diff';

const { listPipelineVersions, rollbackPipeline } = PipelineService.method;

export function VersionsTab() {
  const pipeline = usePipeline();
  const [search, setSearch] = useSearch();
  const versions = usePages({
    method: listPipelineVersions,
    input: { pipeline: pipeline.id },
    itemsOf: (page) => page.versions,
  });
  const chosen = Number(search('version')) || pipeline.version;
  const other = Number(search('against')) || chosen - 1;
  const [now, old] = [useVersion(pipeline.id, chosen), useVersion(pipeline.id, other)];

  const diff = useMemo(() => {
    if (!now.data || (other > 0 && !old.data)) return undefined;
    const before = parseJson((old.data ?? now.data).definitionJson);
    const after = parseJson(now.data.definitionJson);
    return pipeline.code ? compareCode(pipeline.key, before, after) : compareGraphs(before, after);
  }, [now.data, old.data, other, pipeline]);

  const choose = (version: number) => setSearch({ version: String(version), against: '' });
  const others = (versions.data ?? [])
    .filter(({ version }) => version !== chosen)
    .map(({ version }) => ({ value: String(version), label: `version ${version}` }));
  return (
    <div className="split">
      <div className="column">
        <Loaded query={{ ...now, data: diff, error: now.error ?? old.error }}>
          {({ union, overlay }) =>
            overlay ? (
              <GraphView key={`${chosen} ${other}`} definition={union} overlay={overlay} />
            ) : (
              <Body>
                <JsonView value={union} label="Definition" />
              </Body>
            )
          }
        </Loaded>
      </div>
      <Stack className="panel" p="md">
        <Group justify="space-between" mih={30}>
          <div>
            <Title order={2}>Version {chosen}</Title>
            {now.data && <Byline by={now.data.createdBy} at={now.data.createdAt} />}
          </div>
          {now.data && chosen !== pipeline.version && !pipeline.code && (
            <Action
              size="xs"
              method={rollbackPipeline}
              input={{ pipeline: pipeline.id, version: chosen, etag: pipeline.etag }}
              warning={`The definition of version ${chosen} is saved as the next version, and new runs use it at once.`}
              onDone={({ pipeline: saved, warnings }) => {
                confirmDone(`Version ${saved?.version} now does what version ${chosen} did.`);
                warn(warnings);
                setSearch({ version: '', against: '' });
              }}
            >
              Roll back
            </Action>
          )}
        </Group>
        {other > 0 ? (
          <>
            <NativeSelect
              className="beside"
              label="Since"
              data={others}
              value={other}
              onChange={({ target }) =>
                setSearch({ version: String(chosen), against: target.value })
              }
            />
            {diff && <Changes changes={diff.changes} />}
          </>
        ) : (
          <Text size="sm" c="dimmed">
            This is the first. Each save that changes what it does makes another.
          </Text>
        )}
        <Divider label="History" labelPosition="left" />
        <Loaded query={versions}>
          {(all) => (
            <div>
              {all.map((each) => (
                <VersionRow
                  key={each.version}
                  of={each}
                  isChosen={each.version === chosen}
                  isCurrent={each.version === pipeline.version}
                  onChoose={choose}
                />
              ))}
            </div>
          )}
        </Loaded>
        <More of={versions} />
      </Stack>
    </div>
  );
}

function VersionRow({
  of,
  isChosen,
  isCurrent,
  onChoose,
}: {
  of: PipelineVersion;
  isChosen: boolean;
  isCurrent: boolean;
  onChoose: (version: number) => void;
}) {
  const { version, createdBy, createdAt } = of;
  return (
    <UnstyledButton className="choice" aria-current={isChosen} onClick={() => onChoose(version)}>
      <Group justify="space-between">
        <Text size="sm" fw={560}>
          Version {version}
        </Text>
        {isCurrent && <Pill tone="accent">Current</Pill>}
      </Group>
      <Byline by={createdBy} at={createdAt} />
    </UnstyledButton>
  );
}
