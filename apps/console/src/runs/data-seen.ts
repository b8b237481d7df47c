import { stepTree, type RunDocument, type StepBranch, type StepDocument } from '@penstock/api';
import {
  isUndoId,
  nestedGraphs,
  nodesOf,
  parsePath,
  pathsInFormula,
  readPath,
  writePath,
  writesOf,
} from '@penstock/graph';
import {
  isJsonObject,
  ownMember,
  printJson,
  REDACTED,
  type Json,
  type JsonObject,
} from '@penstock/json';
import { listOf, objectOf, textOf } from '../forms/schema';

// A run keeps its data only as it began and as it ended. What a step saw is known all the same,
// unless a step in between has written something that it did not record.

type Path = string[];

/** A step among the others that ran in the same graph, for the same element or branch. */
export interface Place {
  node: JsonObject | undefined;
  graph: Json;
  steps: StepDocument[];
  index: number;
  /** The `for-each` or the `parallel` around it, and the index of the element or the branch. */
  outer: { place: Place; element: number } | undefined;
}

const nodeIn = (graph: Json, { nodeId }: StepDocument) =>
  nodesOf(graph).find(([, { id }]) => id === nodeId)?.[1];

export function placesOfSteps(run: RunDocument, definition: Json): Map<StepDocument, Place> {
  const places = new Map<StepDocument, Place>();
  function add(branches: StepBranch[], graph: Json, outer: Place['outer']): void {
    const steps = branches.map(({ step }) => step);
    for (const [index, { step, elements }] of branches.entries()) {
      const place = { node: nodeIn(graph, step), graph, steps, index, outer };
      places.set(step, place);
      const graphs = nestedGraphs(place.node ?? {});
      for (const [element, inner] of elements) {
        const nested = graphs[step.type === 'parallel' ? element : 0];
        add(inner, nested?.graph ?? null, { place, element });
      }
    }
  }
  add(stepTree(run.steps), definition, undefined);
  return places;
}

/** Data on which one part of a condition is decided as it was at its step, if there is any. */
export function dataSeenBy(part: JsonObject, place: Place, run: RunDocument) {
  const written = [part.field, part.valueFrom].filter((path) => typeof path === 'string');
  const paths = printJson(part).includes('$root')
    ? [[]]
    : [...written.map(segmentsOf), ...pathsInFormula(textOf(part.formula))].map(regionOf);
  const data = dataAt(place, paths, run);
  return data && !paths.some((path) => isRedacted(data, path)) ? data : undefined;
}

function dataAt(place: Place, paths: Path[], run: RunDocument): JsonObject | undefined {
  const { graph, steps, index, outer } = place;
  const writersAmong = (some: StepDocument[]) =>
    some.filter((step) => mayWrite(step, graph, paths));
  const first = outer ? dataInside(outer, paths, run) : run.input;
  const data = writersAmong(steps.slice(0, index)).reduce<Json | undefined>(
    (before, step) => (isJsonObject(before) ? dataAfter(step, graph, before) : undefined),
    first,
  );
  if (isJsonObject(data)) return data;
  const isAsItEnded = !outer && run.finishedAt && writersAmong(steps.slice(index)).length === 0;
  return isAsItEnded && isJsonObject(run.output) ? run.output : undefined;
}

/** Only a `transform` records what it has written, and not what it has removed. */
function dataAfter(step: StepDocument, graph: Json, before: JsonObject): JsonObject | undefined {
  const { set, unset } = objectOf(nodeIn(graph, step)?.config);
  const values = objectOf(step.output);
  const targets = listOf(set).map((each) => textOf(objectOf(each).target));
  const isOnRecord =
    step.type === 'transform' &&
    targets.length > 0 &&
    listOf(unset).length === 0 &&
    targets.every((target) => Object.hasOwn(values, target));
  if (!isOnRecord) return undefined;
  return targets.reduce<JsonObject | undefined>(
    (data, target) => data && writePath(target, data, values[target] ?? null),
    before,
  );
}

/** A nested graph starts with the data of the step around it. A loop adds its element. */
function dataInside(
  { place, element }: NonNullable<Place['outer']>,
  paths: Path[],
  run: RunDocument,
): JsonObject | undefined {
  const config = objectOf(place.node?.config);
  const [name, items] = [textOf(config.as), textOf(config.items)];
  const readsElement = paths.some(([root = name]) => root === name);
  if (place.node?.type !== 'for-each' || !readsElement) return dataAt(place, paths, run);

  const others = paths.filter(([root]) => root !== name);
  const data = dataAt(place, [...others, regionOf(segmentsOf(items))], run);
  const value = data && listOf(readPath(items, data))[element];
  return value === undefined ? undefined : { ...data, [name]: value };
}

function mayWrite(step: StepDocument, graph: Json, paths: Path[]): boolean {
  const node = nodeIn(graph, step);
  if (!node) return !isUndoId(step.nodeId);
  return writesOf({ nodes: [node] }).some(({ target }) =>
    paths.some((path) => overlap(path, regionOf(segmentsOf(target)))),
  );
}

const segmentsOf = (path: string): Path => parsePath(path).segments;

/** A list counts as a whole, since a change to one element can move the others and its length. */
function regionOf(path: Path): Path {
  const end = path.findIndex((segment) => /^(?:-?\d+|length|\$root)$/.test(segment));
  return end === -1 ? path : path.slice(0, end);
}

function overlap(one: Path, other: Path): boolean {
  return one.slice(0, other.length).every((segment, level) => segment === other[level]);
}

function isRedacted(data: JsonObject, path: Path): boolean {
  const value = path.reduce<Json | undefined>(
    (within, name) => (isJsonObject(within) ? ownMember(within, name) : within),
    data,
  );
  return printJson(value ?? null).includes(REDACTED);
}
