import { createHash } from 'node:crypto';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js';
import { compileInputCheck } from '@penstock/api/input-check';
import { JsonError, parsePlain } from '@penstock/json';
import { failure } from '@penstock/sdk/delegation';
import type { Schema } from '../output/sendable';
import { roundedMemberOf } from './arguments';

const LONGEST_NAME = 64;
const MARK_LENGTH = 8;

/** Providers take fewer names than MCP does. Tools that would come to share one each get a mark. */
export function offeredName(server: string, name: string, all: string[]): string {
  const plain = (each: string) =>
    `${server}_${each}`.replace(/[^\w-]/g, '_').slice(0, LONGEST_NAME);
  const offered = plain(name);
  const isShared = all.some((other) => other !== name && plain(other) === offered);
  if (!isShared || offered === `${server}_${name}`) return offered;
  const mark = createHash('sha256').update(name).digest('hex').slice(0, MARK_LENGTH);
  return `${offered.slice(0, LONGEST_NAME - MARK_LENGTH - 1)}_${mark}`;
}

/** Throws a failure if arguments do not fit. A schema that cannot be compiled is left to its server. */
export function argumentCheck(schema: Schema): (args: object) => void {
  let check: ReturnType<typeof compileInputCheck> | undefined;
  return (args) => {
    try {
      check ??= compileInputCheck(schema);
    } catch {
      check = () => [];
    }
    const mistakes = check(args, 'arguments').map(({ path, message }) => `${path}: ${message}`);
    if (mistakes.length === 0) return;
    throw failure('invalid_input', `The arguments are wrong. ${mistakes.join(' ')}`);
  };
}

/** What a call has given. It throws if the server says that the call has failed. */
export function dataOf({ content, structuredContent, isError }: CallToolResult): unknown {
  const text = content.map(textOf).join('\n');
  if (isError) throw new Error(text || 'Its server gave no reason');
  if (!structuredContent) return text;
  const rounded = roundedMemberOf(structuredContent);
  if (rounded === undefined) return structuredContent;

  // That has been read with doubles. The text, in which servers repeat it, has every digit.
  if (!text) throw new Error(`It has run, but ${rounded} of its result has too many digits`);
  try {
    // A copy, so that a long integer stays a string.
    return structuredClone(parsePlain(text));
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    return text;
  }
}

function textOf(part: ContentBlock): string {
  if (part.type === 'text') return part.text;
  if (part.type === 'resource_link') return `[resource ${part.uri}]`;
  if (part.type !== 'resource') return `[${part.type}]`;
  return 'text' in part.resource ? part.resource.text : `[resource ${part.resource.uri}]`;
}
