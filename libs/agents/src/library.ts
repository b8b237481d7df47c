import { ownMember } from '@penstock/json';
import { BAD_CONFIGURATION, failure } from '@penstock/sdk/delegation';
import { unknownName } from '@penstock/validation';
import type { z } from 'zod';
import type { AgentSettings, roleSettings, ScenarioAgentSettings } from './settings';

/** What a file defines or, if it cannot be read, why. */
export type Entry<T> = { name: string; file: string } & ({ value: T } | { fault: string });

export interface Role extends z.output<typeof roleSettings> {
  instructions: string;
}

export interface Skill {
  instructions: string;
}

export interface ContextFile {
  keyed: boolean;
  text: string;
}

/** Its `reach` is that of its folder, unless it lists another. */
export interface ScenarioPart extends ScenarioAgentSettings {
  description: string;
  inputSchema?: object | undefined;
}

/** All that a features folder says of agents, as plain data. */
export interface Library extends AgentSettings {
  folder: string;
  outputCorrections: number | undefined;
  roles: Entry<Role>[];
  skills: Entry<Skill>[];
  contexts: Entry<ContextFile>[];
  /** The first is no file's: it is that of the chat's agent. */
  scenarios: Entry<ScenarioPart>[];
  /** Each value is the file's path. */
  toolFiles: Entry<string>[];
}

/** A fault is no `TerminalError`, so a step that needs a broken file waits for the fix. */
export function valueOf<T>(entry: Entry<T>): T {
  if ('fault' in entry) throw new Error(`${entry.file} cannot be used. ${entry.fault}`);
  return entry.value;
}

export function optional<T>(entries: Entry<T>[], name: string | null): T | undefined {
  const entry = entries.find((each) => each.name === name);
  return entry && valueOf(entry);
}

export function required<T>(entries: Entry<T>[], what: string, name: string): T {
  const value = optional(entries, name);
  if (value !== undefined) return value;
  const names = entries.map((each) => each.name);
  throw failure(BAD_CONFIGURATION, unknownName(what, name, names));
}

/** The model that is named, or else the folder's default, or else its only one that is not for speech. */
export function modelOf({ models, agents, roles }: Library, named: string | null | undefined) {
  const names = Object.keys(models ?? {});
  const [first, another] = names.filter(
    (name) => !roles.some((role) => 'value' in role && role.value.speech?.modelRef === name),
  );
  const modelRef = named ?? agents?.modelRef ?? (another === undefined ? first : undefined);
  const settings = ownMember(models ?? {}, modelRef ?? '');
  if (modelRef && settings) return { modelRef, ...settings };
  if (names.length === 0) throw failure(BAD_CONFIGURATION, 'penstock.yaml has no models.');
  throw failure(
    BAD_CONFIGURATION,
    modelRef
      ? unknownName('model', modelRef, names)
      : 'Name a model: in the call, in the role, or as agents.modelRef in penstock.yaml.',
  );
}

/** The limits on a scenario's turns, which are its own or else the folder's. */
export function limitsOf({ agents, scenarios }: Library, scenario: string | null) {
  return { ...agents, ...optional(scenarios, scenario)?.agent };
}

export type Model = ReturnType<typeof modelOf>;

export function secretIn(variable: string, user: string): string {
  const secret = process.env[variable]?.trim();
  if (secret && /^[ -~]+$/.test(secret)) return secret;
  throw failure(BAD_CONFIGURATION, `${user} needs a key in the environment variable ${variable}.`);
}
