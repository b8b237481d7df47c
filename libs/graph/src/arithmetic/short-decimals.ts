// Exact decimal arithmetic on doubles, for the short numbers that most business data has. A number
// such as 83.17 is worked on as the integer 8317 with two places, which is many times as fast as
// decimal.js. Each function gives `undefined` where it cannot be sure of the exact result.

/** A double holds every decimal with fewer digits than this, and prints it as it was written. */
const LIMIT = 1e15;
const MOST_PLACES = 7;
const POWERS_OF_TEN = Array.from({ length: 2 * MOST_PLACES + 1 }, (_, power) =>
  Number(`1e${power}`),
);

const scaleOf = (places: number) => POWERS_OF_TEN[places] ?? NaN;

/** How many decimal places a number has, or NaN if it has too many digits. */
function placesOf(value: number): number {
  for (let places = 0; places <= MOST_PLACES; places++) {
    const units = Math.round(value * scaleOf(places));
    if (units / scaleOf(places) === value) return Math.abs(units) < LIMIT ? places : NaN;
  }
  return NaN;
}

export function isShort(value: unknown): value is number {
  return typeof value === 'number' && placesOf(value) >= 0;
}

function unitsOf(value: number, places: number): number {
  const units = Math.round(value * scaleOf(places));
  return Math.abs(units) < LIMIT ? units : NaN;
}

/** Adding zero turns -0 into 0. */
function fromUnits(units: number, places: number): number | undefined {
  return Math.abs(units) < LIMIT ? units / scaleOf(places) + 0 : undefined;
}

export function addShort(left: number, right: number): number | undefined {
  const places = Math.max(placesOf(left), placesOf(right));
  return fromUnits(unitsOf(left, places) + unitsOf(right, places), places);
}

export function multiplyShort(left: number, right: number): number | undefined {
  const [leftPlaces, rightPlaces] = [placesOf(left), placesOf(right)];
  return fromUnits(
    unitsOf(left, leftPlaces) * unitsOf(right, rightPlaces),
    leftPlaces + rightPlaces,
  );
}

/** Only where the quotient is short too. */
export function divideShort(dividend: number, divisor: number): number | undefined {
  const quotient = Number((dividend / divisor).toPrecision(15));
  return multiplyShort(quotient, divisor) === dividend ? quotient + 0 : undefined;
}

/** Halves go away from zero. */
export function roundShort(value: number, places: number): number | undefined {
  const ownPlaces = placesOf(value);
  if (!Number.isInteger(places) || places < 0 || places > MOST_PLACES) return undefined;
  if (ownPlaces <= places) return value;
  const step = scaleOf(ownPlaces - places);
  const steps = Math.floor((Math.abs(unitsOf(value, ownPlaces)) + step / 2) / step);
  return fromUnits(Math.sign(value) * steps, places);
}
