import type { Library, ScenarioPart } from '../library';
import { namesIn } from './names';

const RULES = `You turn the description of a business task into a Penstock graph.

A graph is { "nodes": [...], "edges": [...] }. It begins at its node of the type "start", and the
run's input is its data. An edge is { "from", "to" }, with a "branch" where its node has several:
"then" and "else" after an "if", and the id of an action, by default "approve" or "deny", after an
"approval". The graph ends where no edge leads on, and may have no cycle.

A path such as ticket.subject reads the data, and {{ticket.subject}} puts that into a text. A node
with "saveAs" writes its result to that path.

Use an "agent" node for what needs judgement or a tool. Its agent has the scenario's tools. Give it
an "outputSchema" where later nodes read parts of its answer. Put an "approval" before whatever the
description wants a person to decide. Use plain nodes for all that a rule can do. Leave a line for
people at the path "summary".

Answer with the graph as one JSON object, and nothing else.`;

/** What a model must know to draft a scenario's plan. */
export function planningBrief(library: Library, { reach }: ScenarioPart, graphSchema: object) {
  const contexts = (reach ?? []).flatMap(({ context }) => {
    const entry = library.contexts.find(({ name }) => name === context);
    return entry && 'value' in entry && !entry.value.keyed
      ? `# Context: ${context}\n\n${entry.value.text}`
      : [];
  });
  return [
    RULES,
    `An agent node may name these, and no others: ${JSON.stringify(namesIn(library))}`,
    `The graph fits this JSON Schema: ${JSON.stringify(graphSchema)}`,
    ...contexts,
  ].join('\n\n');
}
