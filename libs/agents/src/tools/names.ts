import { BUILT_INS } from './built-in/catalog';
import { AGENT_RUN } from './hand-off';
import { VOICE_TOOLS } from './voice';

export const ASK_PERSON_NAME = 'ask_person';

/** No file can define these. */
export const RESERVED_TOOL_NAMES = [
  ...[...BUILT_INS, ...VOICE_TOOLS, AGENT_RUN].map(({ name }) => name),
  ASK_PERSON_NAME,
];
