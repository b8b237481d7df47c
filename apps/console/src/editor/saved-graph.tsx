import { fromJsonString, toJsonString } from '@bufbuild/protobuf';
import { Code } from '@connectrpc/connect';
import { Button, Group, Modal, Text } from '@mantine/core';
import { isGate, PipelineSchema, PipelineService, type Pipeline } from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';
import { useMemo, useState } from 'react';
import { call, useChange } from '../data/calls';
import { hasCode } from '../data/transport';
import { textOf } from '../forms/schema';
import { GraphView } from '../graph/graph-view';
import { useVersion } from '../pipelines/queries';
import { useRescue, useRescued } from '../session/rescue';
import { complain, confirmDone, tellIfWaiting, warn } from '../ui/action';
import { actorName } from '../ui/words';
import { Changes } from '../versions/changes';
import { compareGraphs } from '../versions/diff';
import { Editor } from './editor';
import { useDraft } from './history';

const { getPipeline, updatePipeline } = PipelineService.method;

/** The editor of a graph that exists. A save never lands on a definition that its author has not seen. */
export function SavedGraph({ pipeline }: { pipeline: Pipeline }) {
  const rescued = useRescued(pipeline.id);
  const [base, setBase] = useState(() =>
    rescued ? fromJsonString(PipelineSchema, textOf(rescued.base)) : pipeline,
  );
  const [theirs, setTheirs] = useState<Pipeline>();
  const draft = useDraft(() => parseJson(textOf(rescued?.text) || pipeline.definitionJson));
  const text = useMemo(() => printJson(draft.definition ?? null), [draft.definition]);
  const baseText = useMemo(() => printJson(parseJson(base.definitionJson)), [base]);
  const isChanged = text !== baseText;
  useRescue(pipeline.id, () => isChanged && { base: toJsonString(PipelineSchema, base), text });

  function load(saved: Pipeline): void {
    setBase(saved);
    setTheirs(undefined);
    draft.make({ load: parseJson(saved.definitionJson) });
  }
  // With nothing to lose, it follows what is saved.
  const [seen, setSeen] = useState(pipeline);
  if (seen !== pipeline) {
    setSeen(pipeline);
    if (!isChanged && pipeline.definitionJson !== base.definitionJson) load(pipeline);
  }

  async function saveOver({ id, etag, version, definitionJson }: Pipeline): Promise<void> {
    try {
      const request = {
        pipeline: { id, etag, definitionJson: text },
        updateMask: { paths: ['definition_json'] },
      };
      const answer = await call(updatePipeline, request);
      if (tellIfWaiting(answer)) return warn(answer.warnings);
      const { pipeline: saved = base, warnings } = answer;
      setBase(saved);
      setTheirs(undefined);
      confirmDone(
        saved.version > version
          ? `Saved as version ${saved.version}.`
          : `Saved. It does what it did, so it stays version ${version}.`,
      );
      warn(warnings);
    } catch (error) {
      if (!hasCode(error, Code.Aborted)) throw error;
      const { pipeline: current = base } = await call(getPipeline, { pipeline: id });
      // A new name or trigger is not what this save would replace.
      if (current.definitionJson === definitionJson && current.etag !== etag) {
        return saveOver(current);
      }
      setTheirs(current);
    }
  }
  const saving = useChange((over: Pipeline) => saveOver(over).catch(complain));

  return (
    <>
      <Editor
        draft={draft}
        pipeline={pipeline}
        isGate={isGate(pipeline)}
        isChanged={isChanged}
        isSaving={saving.isPending}
        onSave={() => saving.mutate(base)}
      />
      {theirs && (
        <Modal
          opened
          size={1000}
          title="Someone else has saved this graph"
          onClose={() => setTheirs(undefined)}
        >
          <Theirs base={base} theirs={theirs} />
          <Group justify="flex-end" mt="md" gap="xs">
            <Button variant="default" onClick={() => setTheirs(undefined)} data-autofocus>
              Keep editing mine
            </Button>
            <Button variant="default" onClick={() => load(theirs)}>
              Drop mine and open theirs
            </Button>
            <Button color="red" loading={saving.isPending} onClick={() => saving.mutate(theirs)}>
              Replace theirs with mine
            </Button>
          </Group>
        </Modal>
      )}
    </>
  );
}

function Theirs({ base, theirs }: { base: Pipeline; theirs: Pipeline }) {
  const diff = useMemo(
    () => compareGraphs(parseJson(base.definitionJson), parseJson(theirs.definitionJson)),
    [base, theirs],
  );
  const author = useVersion(theirs.id, theirs.version).data?.createdBy;
  const by = author && theirs.version > base.version ? `, by ${actorName(author)}` : '';
  return (
    <>
      <Text size="sm" mb="sm">
        Yours was not saved. This is what has changed since you opened it. It is now version{' '}
        {theirs.version}
        {by}.
      </Text>
      <div className="split framed" style={{ height: '52dvh' }}>
        <GraphView definition={diff.union} overlay={diff.overlay} />
        <div className="panel" style={{ padding: 16 }} tabIndex={0}>
          <Changes changes={diff.changes} />
        </div>
      </div>
    </>
  );
}
