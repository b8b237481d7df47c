/** A problem with this computer that its user can fix. The message says how. */
export class StackError extends Error {}
