import * as restate from '@restatedev/restate-sdk';

export type Kind = 'service' | 'workflow' | 'object';

export type Definition = restate.EndpointOptions['services'][number];

export interface Route {
  name: string;
  shared: boolean;
  options: object;
  handle(context: restate.Context, input: Uint8Array): Promise<Uint8Array>;
}

/**
 * Defines a service, a workflow or an object, where which it is to be is known only at run time.
 */
export function define(
  kind: Kind,
  name: string,
  routes: Route[],
  options: object = {},
): Definition {
  const { handler, object, workflow } = restate.handlers;
  const makers = {
    service: { main: handler, shared: handler },
    object: { main: object.exclusive, shared: object.shared },
    workflow: { main: workflow.workflow, shared: workflow.shared },
  }[kind];
  const handlers = routes.map((route) => {
    const make = route.shared ? makers.shared : makers.main;
    return [route.name, Reflect.apply(make, undefined, [route.options, route.handle.bind(route)])];
  });
  const definition = { name, handlers: Object.fromEntries(handlers), options };
  const definers = { service: restate.service, workflow: restate.workflow, object: restate.object };
  return Reflect.apply(definers[kind], undefined, [definition]);
}
