export { measureJson, type JsonSize } from './measure';
export { JsonError, parseJson, parseNumber } from './parse';
export { printJson } from './print';
export { ExactNumber, isJsonObject, ownMember, type Json, type JsonObject } from './value';
