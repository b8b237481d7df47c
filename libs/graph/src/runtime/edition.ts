/**
 * The edition of the graph language. A durable run computes its pure nodes again whenever it wakes,
 * so it must keep the edition that it began with. In edition 1, which is that of Penstock 0.1.0:
 *
 * - A missing `from` leaves its target as it was.
 * - Times of day have no order.
 * - `$vars` is a member of the data like any other.
 * - A request's body is JSON unless it has a `bodyType`, and any value in its URL is encoded as text.
 * - A backslash before `{{` is plain text. `fromFirstEdition` rewrites a definition for that.
 */
export type Edition = 1 | 2;

export const EDITION: Edition = 2;
