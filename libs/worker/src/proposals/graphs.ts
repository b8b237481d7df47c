import { isDeepStrictEqual } from 'node:util';
import { printDefinition, type EntityStanding } from '@penstock/api';
import { checkDefinition, loopOf, sameMeaning } from '@penstock/graph';
import { isJsonObject, JsonError, parseJson, printJson, type Json } from '@penstock/json';
import type { StepPlatform } from '../host/platform';
import { refusal } from './refusal';
import type { Subject } from './subject';

/** A graph of the registry, which a proposer sees as one file. */
export function graphSubject(
  { id, definitionJson = '{}', gate }: EntityStanding,
  platform: StepPlatform,
): Subject {
  const path = `${id}.json`;
  const current = parseJson(definitionJson);
  return {
    read: async () => [{ path, content: printDefinition(current) }],

    async check(_shown, proposed) {
      const other = proposed.find((file) => file.path !== path);
      if (other) throw refusal(`${other.path} is not the graph's one file, ${path}.`);
      const given = parsed(path, proposed[0]?.content ?? '');
      const loop = isJsonObject(current) ? current.loop : undefined;
      const draft = isJsonObject(given) && loop && !('loop' in given) ? { ...given, loop } : given;

      const { violations } = checkDefinition(draft, { gate });
      if (violations[0]) {
        throw refusal(
          violations
            .slice(0, 5)
            .map((each) => `${each.path}: ${each.message}`)
            .join(' '),
        );
      }
      if (!isDeepStrictEqual(loopOf(draft), loopOf(current))) {
        throw refusal('It changes the loop that names its proposer.');
      }
      if (sameMeaning(draft, current)) return { edits: [] };
      return {
        edits: [{ path, before: printDefinition(current), after: printDefinition(draft) }],
        graphJson: printJson(draft),
      };
    },

    async adopt([edit], { requestId }) {
      const request = { definitionJson: edit?.after, requestId };
      const { version } = await platform.call(platform.helpers.adoptProposedGraph, request);
      // Where review is required, a round that had only one person needs a second.
      return version > 0 ? { version } : { waitsForReview: true };
    },
  };
}

function parsed(path: string, content: string): Json {
  try {
    return parseJson(content);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw refusal(`${path} ${error.message}.`);
  }
}
