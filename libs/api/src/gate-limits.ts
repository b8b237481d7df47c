/** How many inputs one `RunGates` call takes. */
export const MOST_GATE_INPUTS = 1000;
