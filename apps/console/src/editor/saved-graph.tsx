import { fromJsonString, toJsonString } from '@bufbuild/protobuf';
import { Code } from '@connectrpc/connect';
import { useQuery } from '@connectrpc/connect-query';
import { Alert, Button, Group } from '@mantine/core';
import {
  isGate,
  PipelineSchema,
  PipelineService,
  type Candidate,
  type Pipeline,
} from '@penstock/api';
import { parseJson, printJson } from '@penstock/json';
import { useEffect, useMemo, useState } from 'react';
import { useNavigate } from 'react-router';
import { call, readAgain, useChange } from '../data/calls';
import { NOTHING_TO_LOSE } from '../data/search';
import { hasCode } from '../data/transport';
import { listOf, objectOf, textOf } from '../forms/schema';
import { useRescue, useRescued } from '../session/rescue';
import { complain, confirmDone, notifyIfAwaitingReview, warn } from '../ui/action';
import { pipelinePath } from '../ui/bits';
import { Question } from '../ui/question';
import { actorName } from '../ui/words';
import { Clashes } from './clashes';
import { Editor } from './editor';
import { withStepNames } from './faults';
import { useDraft, type Content } from './history';
import { isSame, merge, type Clash } from './merge';

const { getPipeline, updatePipeline, setCandidate, listPipelineVersions } = PipelineService.method;

const WATCH_MS = 3000;

function contentOf({ definitionJson, testsJson }: Pipeline): Content {
  return { definition: parseJson(definitionJson), tests: listOf(parseJson(testsJson || '[]')) };
}

/** The editor of a graph that exists. A save never undoes a change that its author has not seen. */
export function SavedGraph({ pipeline }: { pipeline: Pipeline }) {
  const navigate = useNavigate();
  const rescued = useRescued(pipeline.id);
  const [base, setBase] = useState(() =>
    rescued ? fromJsonString(PipelineSchema, textOf(rescued.base)) : pipeline,
  );
  const saved = useMemo(() => contentOf(base), [base]);
  const draft = useDraft(() =>
    rescued ? { definition: rescued.definition, tests: listOf(rescued.tests) } : saved,
  );
  const { definition = null, tests } = draft;
  const mine = useMemo(() => ({ definition, tests }), [definition, tests]);
  const isChanged = useMemo(() => !isSame(mine, wholeOf(saved)), [mine, saved]);
  useRescue(pipeline.id, () => isChanged && { base: toJsonString(PipelineSchema, base), ...mine });
  const [conflict, setConflict] = useState<{
    theirs: Pipeline;
    clashes: Clash[];
    saves: boolean;
  }>();
  const [toReplace, askToReplace] = useState<Candidate>();

  /** Makes `theirs` the base and `content` the draft. With `fresh`, the history for undo is cleared. */
  function take(theirs: Pipeline, content: Content, { fresh = false } = {}): void {
    setBase(theirs);
    setConflict(undefined);
    draft.make(fresh ? { load: content } : { replace: content });
  }

  // A draft with no changes follows whatever someone else saves.
  const isBehind =
    pipeline.definitionJson !== base.definitionJson || pipeline.testsJson !== base.testsJson;
  const [seen, setSeen] = useState(pipeline);
  if (seen !== pipeline) {
    setSeen(pipeline);
    if (!isChanged && isBehind) take(pipeline, contentOf(pipeline), { fresh: true });
  }
  const newest = useNewestVersion(pipeline);

  /** Gives the draft with their changes in it, unless someone has to choose first. */
  function join(
    theirs: Pipeline,
    { saves, winner }: { saves: boolean; winner?: 'mine' | 'theirs' },
  ) {
    const { merged, clashes } = merge(
      wholeOf(saved),
      mine,
      wholeOf(contentOf(theirs)),
      winner ?? 'mine',
    );
    if (clashes.length > 0 && !winner) return setConflict({ theirs, clashes, saves });
    const content = {
      definition: objectOf(merged).definition ?? null,
      tests: listOf(objectOf(merged).tests),
    };
    take(theirs, content);
    return content;
  }

  async function saveOver(over: Pipeline, content: typeof mine): Promise<void> {
    const { id, etag, version } = over;
    const request = {
      pipeline: { id, etag, ...textsOf(content) },
      updateMask: { paths: ['definition_json', 'tests_json'] },
    };
    const answer = await call(updatePipeline, request);
    warn(answer.warnings.map((line) => withStepNames(line, content.definition)));
    if (notifyIfAwaitingReview(answer)) return;
    const { pipeline: stored = over } = answer;
    setBase(stored);
    confirmDone(
      stored.version > version
        ? `Saved as version ${stored.version}.`
        : `Saved. It does what it did, so it stays version ${version}.`,
    );
  }

  async function save(): Promise<void> {
    try {
      await saveOver(base, mine);
    } catch (error) {
      if (!hasCode(error, Code.Aborted)) throw error;
      const { pipeline: theirs = base } = await call(getPipeline, { pipeline: base.id });
      // The answer to an earlier save of the same may have been lost.
      if (theirs.version > base.version && isSame(wholeOf(contentOf(theirs)), mine)) {
        setBase(theirs);
        return confirmDone(`Saved as version ${theirs.version}.`);
      }
      const content = join(theirs, { saves: true });
      if (content && theirs.version > base.version) {
        confirmDone(`Your changes have been merged with version ${theirs.version}.`);
      }
      if (content) await saveOver(theirs, content);
    }
  }

  /** Replaces only the candidate with that number, and asks about any other. With 0, none is expected. */
  async function saveAsCandidate(expectedNumber = 0): Promise<void> {
    try {
      const request = { pipeline: base.id, expectedNumber, ...textsOf(mine) };
      const { warnings } = await call(setCandidate, request);
      warn(warnings.map((line) => withStepNames(line, definition)));
      await navigate(`${pipelinePath(pipeline.key)}/candidate`, { state: NOTHING_TO_LOSE });
    } catch (error) {
      if (!hasCode(error, Code.Aborted)) throw error;
      const present = (await call(getPipeline, { pipeline: base.id })).pipeline?.candidate;
      if ((present?.number ?? 0) === expectedNumber) throw error;
      if (present) askToReplace(present);
      else await saveAsCandidate();
    }
  }

  const saving = useChange((work: () => Promise<void>) => work().catch(complain));
  const isOvertaken = isChanged && pipeline.version > base.version;
  return (
    <>
      {isOvertaken && (
        <Alert color="yellow" radius={0} role="status">
          <Group justify="space-between" gap="xs">
            {newest ? actorName(newest.createdBy) : 'Someone else'} has saved version{' '}
            {pipeline.version} since you began.
            <Button
              size="compact-sm"
              variant="default"
              onClick={() => join(pipeline, { saves: false })}
            >
              Bring in their changes
            </Button>
          </Group>
        </Alert>
      )}
      <Editor
        draft={draft}
        saved={saved.definition}
        pipeline={pipeline}
        isGate={isGate(pipeline)}
        isChanged={isChanged}
        isSaving={saving.isPending}
        onSave={() => saving.mutate(save)}
        onSaveCandidate={
          isChanged && !isOvertaken ? () => saving.mutate(saveAsCandidate) : undefined
        }
      />
      {toReplace && (
        <Question
          title={`Replace candidate ${toReplace.number}?`}
          yes="Replace it"
          no="Keep editing"
          onNo={() => askToReplace(undefined)}
          onYes={() => {
            askToReplace(undefined);
            saving.mutate(() => saveAsCandidate(toReplace.number));
          }}
        >
          A graph has only one candidate, and {actorName(toReplace.author)} has already saved one.
          Its shadow report would be lost.
          {toReplace.activePercent > 0 &&
            ` Its canary, which ${toReplace.activePercent}% of subjects get, would end.`}
        </Question>
      )}
      {conflict && (
        <Clashes
          {...conflict}
          onClose={() => setConflict(undefined)}
          onDrop={() => {
            take(conflict.theirs, contentOf(conflict.theirs));
            confirmDone('Dropped. Undo brings your draft back.');
          }}
          onChoose={(winner) => {
            const content = join(conflict.theirs, { saves: conflict.saves, winner });
            if (content && conflict.saves) saving.mutate(() => saveOver(conflict.theirs, content));
          }}
        />
      )}
    </>
  );
}

const wholeOf = ({ definition = null, tests }: Content) => ({ definition, tests });

function textsOf({ definition = null, tests }: Content) {
  return { definitionJson: printJson(definition), testsJson: printJson(tests) };
}

/** Has the pipeline read again once someone has saved a version. A definition can be too large to ask for often. */
function useNewestVersion({ id, version }: Pipeline) {
  const { data } = useQuery(
    listPipelineVersions,
    { pipeline: id, pageSize: 1 },
    { refetchInterval: WATCH_MS },
  );
  const newest = data?.versions[0];
  const hasNews = newest !== undefined && newest.version > version;
  useEffect(() => {
    if (hasNews) readAgain();
  }, [hasNews]);
  return newest;
}
