import type { Point } from './model';

/** How far an edge that goes around a card keeps from it. */
const CLEARANCE = 16;
const SAMPLES = 24;

export interface Box extends Point {
  width: number;
  height: number;
}

const covers = ({ x, width }: Box, at: number, margin = 0) =>
  at > x - margin && at < x + width + margin;

/** The x at which an edge is to pass the cards in its way. It is unset if its usual curve meets none. */
export function laneFor(from: Point, to: Point, boxes: Box[]): number | undefined {
  const goesBack = to.y < from.y;
  const [top, bottom] = goesBack ? [to.y - CLEARANCE, from.y + CLEARANCE] : [from.y, to.y];
  const beside = boxes.filter(({ y, height }) => y < bottom && y + height > top);
  if (!goesBack && !beside.some((box) => isOnCurve(box, from, to))) return undefined;
  const detour = (x: number) => Math.abs(x - from.x) + Math.abs(x - to.x);
  return beside
    .flatMap(({ x, width }) => [x - CLEARANCE, x + width + CLEARANCE])
    .filter((x) => !beside.some((box) => covers(box, x, CLEARANCE / 2)))
    .toSorted((left, right) => detour(left) - detour(right))[0];
}

/** React Flow's curve leaves and arrives upright, and has both its control points half way down. */
function isOnCurve(box: Box, from: Point, to: Point): boolean {
  const steps = Math.max(SAMPLES, Math.ceil((to.y - from.y) / SAMPLES));
  return Array.from({ length: steps }, (_, step) => (step + 0.5) / steps).some((share) => {
    const x = from.x + (to.x - from.x) * (3 * share ** 2 - 2 * share ** 3);
    const y = from.y + (to.y - from.y) * (1.5 * share * (1 - share) + share ** 3);
    return covers(box, x, 4) && y > box.y && y < box.y + box.height;
  });
}

/** Down from a port, across to the lane, along it, and across to the target. */
export function pathAround(from: Point, to: Point, lane: number): string {
  const corners = [
    `${from.x} ${from.y}`,
    `${from.x} ${from.y + CLEARANCE}`,
    `${lane} ${from.y + CLEARANCE}`,
    `${lane} ${to.y - CLEARANCE}`,
    `${to.x} ${to.y - CLEARANCE}`,
    `${to.x} ${to.y}`,
  ];
  return `M${corners.join('L')}`;
}
