export {
  entitySchema,
  maxStepsSchema,
  reachSchema,
  type ContextRef,
  outputCorrectionsSchema,
  turnOptionsSchema,
  type TurnOptions,
} from './agents/options';
export { checkDefinition, unreachableNodes } from './definition/check';
export type { CheckResult } from './definition/wiring';
export { fromFirstEdition } from './definition/first-edition';
export { findCallees, type Callable, type CallFault } from './definition/callees';
export { demandsOf, gateViolations } from './definition/gate';
export {
  everyNode,
  mapNestedGraphs,
  mapNodes,
  nestedGraphs,
  nodesMember,
  nodesOf,
  objectsIn,
  writesOf,
} from './definition/outline';
export { longForm, shortForm } from './definition/short-form';
export { variablesReadBy } from './definition/variables';
export { cellText, describeTableChanges, tableChanges } from './tables/changes';
export { tableOf, type ColumnType, type Table } from './tables/schema';
export { reviewTable } from './tables/review';
export { readRows } from './sheets/read';
export { readBlock, readTypedCell, type SheetCell } from './sheets/cells';
export { csvOf, rowsOfCsv } from './sheets/csv';
export {
  GRPC_STATUSES,
  grpcStatusOf,
  isSuccess,
  recordedReply,
  summaryOf,
} from './requests/replies';
export { definitionJsonSchema } from './definition/json-schema';
export { sameMeaning, canonicalDefinition } from './definition/meaning';
export {
  eventTypeSchema,
  measureNameSchema,
  millisecondsIn,
  pathSchema,
  payloadPathSchema,
} from './schemas/fields';
export { compileGraph, type Graph } from './interpreter/compile';
export { EDITION, type Edition } from './runtime/edition';
export type {
  Action,
  Callee,
  Effects,
  EventWait,
  Element,
  HttpReply,
  HttpRequest,
  QuotaTake,
  RequestCall,
  RetryPolicy,
  StepEffects,
} from './runtime/effects';
export type { EmittedEvent, RuleViolation, RunResult, StatusEntry, Step } from './runtime/result';
export { FUNCTION_NAMES } from './formulas/compiler';
export {
  evaluateCondition,
  evaluateFormula,
  readPath,
  runGraph,
  type RunOptions,
} from './interpreter/run';
export { StepError } from './runtime/step-error';
export { NODE_TYPES } from './nodes/catalog';
export { violationsIn } from './nodes/violations';
export { pathsInFormula } from './formulas/formula';
export { parsePath, printSegments, variableAt } from './paths/parse';
export type { Finding } from './logic/truth';
export { canSendCharset } from './requests/content-type';
export { headerNameFault, headerValueFault } from './requests/headers';
export { placeholdersIn, variablesIn } from './templates/placeholders';
export { writePath } from './paths/write';
export { keyText } from './paths/keys';
export { dataTemplateSchema, fillDataTemplate } from './interpreter/data-template';
export {
  escapeFor,
  unescapeMarkdown,
  messageOptionsSchema,
  type MessageOptions,
  type ParseMode,
} from './people/message-options';
export {
  APPROVE,
  DENY,
  REQUEST_KINDS,
  requestOptionSchemas,
  type RequestKind,
} from './people/request-options';
export { addressSchema, surfaceSchema, type SurfaceDocument } from './people/surface';
export { withDefaults } from './people/defaults';
export { ENGINE_WIDGETS, isReviewPage, WIDGET_ACTION } from './people/widget';
export { loopOf, loopSchema, type LoopSettings } from './definition/loop';
export { isUndoId } from './definition/undo';
export { Coverage, type Gap } from './testing/coverage';
export { mockedResult, mocksSchema, repliesOf, type Mocks } from './testing/mocks';
export { graphsCalledBy, runSavedTest, type TestResult } from './testing/run-test';
export { savedTestsSchema, type SavedTest } from './testing/schema';
