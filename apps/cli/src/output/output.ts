import type { ApiError, FieldViolation } from '@penstock/api';
import { printJson } from '@penstock/json';
import Table from 'cli-table3';
import { paint, plain } from './text';

type Cell = string | number | bigint | null | undefined;

/** A table's headings, each with how to fill its column. */
export type Columns<Item> = Record<string, (item: Item) => Cell>;

const ERASE_LINE = '\r\u001B[K';

const BORDERS = ['top', 'bottom', 'left', 'right'].flatMap((side) => [side, `${side}-mid`]);
const CORNERS = [
  'top-left',
  'top-right',
  'bottom-left',
  'bottom-right',
  'mid',
  'mid-mid',
  'middle',
];
const NO_LINES = Object.fromEntries([...BORDERS, ...CORNERS].map((name) => [name, '']));

/**
 * Prints for people or, with `--json`, for programs. Results go to stdout and the rest to stderr.
 */
export class Output {
  constructor(private readonly wantsJson: () => boolean) {}

  get isJson(): boolean {
    return this.wantsJson();
  }

  /** Prints a result. The lines for people are printed as they are, so they must be `plain`. */
  result(document: unknown, forPeople: () => string[]): void {
    this.lines(this.isJson ? [printJson(document, 2)] : forPeople());
  }

  json(document: unknown): void {
    this.lines([printJson(document, 2)]);
  }

  done(document: unknown, sentence: string): void {
    this.result(document, () => [plain(sentence)]);
  }

  list<Item>(items: Item[], columns: Columns<Item>, whenEmpty: string): void {
    this.result(items, () => (items.length === 0 ? [whenEmpty] : table(items, columns)));
  }

  lines(lines: string[]): void {
    process.stdout.write(`${lines.join('\n')}\n`);
  }

  complain(message: string): void {
    process.stderr.write(`${message.split('\n').map(plain).join('\n')}\n`);
  }

  /** On a terminal, each text takes the place of the last, and an empty one clears the line. */
  progress(text: string): void {
    if (process.stderr.isTTY) process.stderr.write(ERASE_LINE + text);
    else if (text) this.complain(text);
  }

  refusal(error: ApiError): void {
    if (this.isJson) process.stderr.write(`${printJson(error.toDocument(), 2)}\n`);
    else this.complain(error.violations.map(violationLine).join('\n') || error.message);
  }
}

export function violationLine({ path, message }: FieldViolation): string {
  return plain(path ? `${path}: ${message}` : message);
}

export function table<Item>(items: Item[], columns: Columns<Item>): string[] {
  const grid = new Table({
    head: Object.keys(columns).map((heading) => paint('dim', heading.toUpperCase())),
    chars: NO_LINES,
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 2 },
  });
  for (const item of items) {
    grid.push(Object.values(columns).map((cellOf) => plain(String(cellOf(item) ?? '-'))));
  }
  return grid
    .toString()
    .split('\n')
    .map((line) => line.trimEnd());
}
