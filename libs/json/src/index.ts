export { differences, type Difference } from './differences';
export { LosslessJson } from './lossless';
export { copyOriginals } from './originals';
export { measureJson, mostBytesOf } from './measure';
export { JsonError, parseJson, parseNumber, parseOwnJson } from './parse';
export { parsePlain, printPlain } from './plain';
export { printJson } from './print';
export { printPair } from './print-pair';
export {
  ExactNumber,
  isJsonObject,
  ownMember,
  REDACTED,
  type Json,
  type JsonObject,
} from './value';
