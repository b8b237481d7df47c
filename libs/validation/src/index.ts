export { charsetOf } from './charset';
export { DEFAULT_LIMITS, formatBytes, type Limits } from './limits';
export { refuseSave, saveRule, withoutSaveRules } from './save-rules';
export {
  closedObject,
  lineSchema,
  literal,
  namedMembers,
  nameSchema,
  nonEmptyText,
  numberAsText,
  oneOf,
  present,
  type ObjectRule,
  type Report,
} from './schemas';
export {
  findViolations,
  unknownName,
  violation,
  warning,
  type Location,
  type Violation,
} from './violations';
