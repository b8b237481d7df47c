import { indexOf, parsePath, printSegments } from '../paths/parse';
import type { Write } from './node-type';

/** A part of the data that a branch may change. */
export interface Region {
  path: string;
  /** The region's own name comes last, after those of the regions around it. */
  names: string[];
}

function regionOf({ target, removes }: Write): Region {
  const { segments, listLevels } = parsePath(target);
  const isElement = segments.length > 1 && indexOf(segments.at(-1) ?? '') !== undefined;
  // Taking an element out changes the whole list.
  const kept = removes && isElement ? segments.slice(0, -1) : segments;
  const path =
    kept === segments ? target : printSegments(kept, (level) => listLevels.includes(level));
  let name = '';
  const names = kept.map((segment) => (name += JSON.stringify(indexOf(segment) ?? segment)));
  return { path: path.replace(/^\./, ''), names };
}

const nameOf = ({ names }: Region) => names.at(-1) ?? '';

/** The regions that some writes touch, of which none lies inside another. */
export function regionsOf(writes: Write[]): Region[] {
  const regions = new Map(writes.map(regionOf).map((region) => [nameOf(region), region]));
  const isInside = ({ names }: Region) => names.slice(0, -1).some((name) => regions.has(name));
  return [...regions.values()].filter((region) => !isInside(region));
}

export interface Clash {
  /** The earlier of two branches comes first. */
  branches: [number, number];
  /** The inner of the two paths. */
  path: string;
}

/** Where two branches could write the same part of the data. */
export function clashesAmong(branches: Region[][]): Clash[] {
  const owners = new Map<string, number>();
  for (const [branch, regions] of branches.entries()) {
    for (const name of regions.map(nameOf)) if (!owners.has(name)) owners.set(name, branch);
  }
  return branches.flatMap((regions, branch) =>
    regions.flatMap(({ path, names }): Clash | [] => {
      const other = names
        .map((name) => owners.get(name) ?? branch)
        .find((owner) => owner !== branch);
      if (other === undefined) return [];
      return { branches: [Math.min(branch, other), Math.max(branch, other)], path };
    }),
  );
}
