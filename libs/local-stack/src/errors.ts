/** Something about this computer that its user can mend. The message says how. */
export class StackError extends Error {}
