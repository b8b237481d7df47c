import { candidateDocument, PipelineService, shadowDocument, TestService } from '@penstock/api';
import type { Command } from 'commander';
import { wholeNumber } from '../input/options';
import { replayLines } from '../output/backtest';
import type { Output } from '../output/output';
import { candidateLines, printSaved } from '../output/pipeline';
import { plain } from '../output/text';
import { client } from '../server';

export function addCandidateCommands(pipeline: Command, output: Output): void {
  pipeline
    .command('candidate <key>')
    .description(
      "show a graph's candidate, and what it would have done with the runs since it was saved",
    )
    .action(async (key: string) => {
      const pipelines = client(PipelineService);
      const candidate = candidateDocument(
        (await pipelines.getCandidate({ pipeline: key })).candidate,
      );
      const { version } = (await pipelines.getPipeline({ pipeline: key })).pipeline ?? {};
      const shadow = await client(TestService).getShadowReport({ pipeline: key });
      const outdated = `Candidate ${candidate.number} of ${key} was saved for version ${candidate.baseVersion}, and version ${version} is in force. Save it again, or discard it.`;
      output.result({ ...candidate, shadow: shadowDocument(shadow) }, () => [
        ...(version === candidate.baseVersion ? candidateLines(key, candidate) : [plain(outdated)]),
        ...(shadow.sampled
          ? [
              `There were too many runs to replay them all, so this is a sample of the ${shadow.seen}.`,
            ]
          : []),
        ...(shadow.report?.total
          ? replayLines(shadow.report)
          : ['No run has been replayed on it yet.']),
      ]);
    });

  pipeline
    .command('promote <key>')
    .description("make a graph's candidate its next version")
    .option(
      '--number <number>',
      'only if it is still the candidate with this number',
      wholeNumber(1),
    )
    .action(async (key: string, { number }: { number?: number }) =>
      printSaved(output, await client(PipelineService).promoteCandidate({ pipeline: key, number })),
    );

  pipeline
    .command('discard <key>')
    .description("remove a graph's candidate")
    .action(async (key: string) => {
      await client(PipelineService).discardCandidate({ pipeline: key });
      output.done({ discarded: key }, `Discarded the candidate of ${key}.`);
    });
}
