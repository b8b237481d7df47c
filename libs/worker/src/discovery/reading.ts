import * as t from '@babel/types';

/** The exports of `penstock/sdk` that are no step, and so may be called anywhere. */
const NOT_STEPS =
  /^(?:[A-Z].*|restate|withInputSchema|defineEvent|defineTool|reportProgress|reportRunSummary|runtime|parseJson|stringifyJson)$/;

/** What on a context gives a promise that Restate's journal must order. */
const DURABLE =
  /^(?:run|sleep|awakeable|get|stateKeys|promise|signal|attach|genericCall|(?:service|object|workflow)Client|client)$/;

const CONTEXT_TYPE = /^(?:Object|Workflow)?(?:Shared)?Context$/;

export function some(root: t.Node, test: (node: t.Node) => boolean): boolean {
  let found = false;
  t.traverseFast(root, (node) => void (found ||= test(node)));
  return found;
}

/** `['ctx', 'run']` for a call of `ctx.run`. */
export function calleeOf(node: t.Node): [object?: string, method?: string] {
  if (!t.isCallExpression(node) || !t.isMemberExpression(node.callee)) return [];
  const { object, property } = node.callee;
  return [
    t.isIdentifier(object) ? object.name : undefined,
    t.isIdentifier(property) ? property.name : undefined,
  ];
}

/** What the names in one file stand for, as far as can be told without its types. */
export class Reading {
  private readonly contexts = new Set(['ctx', 'context']);
  private readonly helpers = new Set<string>();
  private readonly namespaces = new Set<string>();
  /** The variables that hold steps which have not been awaited. */
  private readonly pending = new Set<string>();

  constructor(file: t.File) {
    t.traverseFast(file, (node) => this.noteDeclaration(node));
    t.traverseFast(file, (node) => this.notePending(node));
  }

  isRun(node: t.Node): boolean {
    const [object = '', method] = calleeOf(node);
    return method === 'run' && this.contexts.has(object);
  }

  isStep(node: t.Node): boolean {
    if (t.isCallExpression(node) && t.isIdentifier(node.callee)) {
      return this.helpers.has(node.callee.name);
    }
    const [object = '', method = ''] = calleeOf(node);
    if (this.namespaces.has(object)) return !NOT_STEPS.test(method);
    return this.contexts.has(object) && DURABLE.test(method);
  }

  /** Whether it takes a step, or awaits one that was taken before. */
  waitsForStep(root: t.Node): boolean {
    return some(
      root,
      (node) => this.isStep(node) || (t.isAwaitExpression(node) && this.givesSteps(node)),
    );
  }

  givesSteps(root: t.Node): boolean {
    return some(
      root,
      (node) => this.isStep(node) || (t.isIdentifier(node) && this.pending.has(node.name)),
    );
  }

  private noteDeclaration(node: t.Node): void {
    const isContextType = (part: t.Node) => t.isIdentifier(part) && CONTEXT_TYPE.test(part.name);
    if (t.isIdentifier(node) && node.typeAnnotation && some(node.typeAnnotation, isContextType)) {
      this.contexts.add(node.name);
    }
    if (!t.isImportDeclaration(node) || node.source.value !== 'penstock/sdk') return;
    for (const specifier of node.specifiers) {
      if (t.isImportNamespaceSpecifier(specifier)) this.namespaces.add(specifier.local.name);
      const imported = t.isImportSpecifier(specifier) ? specifier.imported : undefined;
      if (t.isIdentifier(imported) && !NOT_STEPS.test(imported.name)) {
        this.helpers.add(specifier.local.name);
      }
    }
  }

  private notePending(node: t.Node): void {
    const isUnawaited = (value: t.Node) =>
      !t.isFunction(value) &&
      !some(value, t.isAwaitExpression) &&
      some(value, (part) => this.isStep(part));
    if (t.isVariableDeclarator(node) && node.init && isUnawaited(node.init)) {
      for (const name of Object.keys(t.getBindingIdentifiers(node.id))) this.pending.add(name);
    }
    const [list, method] = calleeOf(node);
    if (list && method === 'push' && isUnawaited(node)) this.pending.add(list);
  }
}
