import { toJson } from '@bufbuild/protobuf';
import { surfaceSchema, type SurfaceDocument } from '@penstock/graph';
import { SurfaceSchema, type Surface } from './gen/penstock/common/v1/surface_pb';

/** A surface with only the members that are set. It has not been checked. */
export function plainSurface(surface: Surface | undefined) {
  return surface && toJson(SurfaceSchema, surface);
}

/** For a surface that was checked when it was stored. */
export function surfaceDocument(surface: Surface): SurfaceDocument {
  return surfaceSchema.parse(plainSurface(surface));
}

/** Such as `slack:#ops`. It is how the command takes and shows one. */
export function surfaceLabel(surface: SurfaceDocument): string {
  if (surface.kind === 'slack') return `slack:${surface.channel}`;
  if (surface.kind === 'email') return `email:${surface.to}`;
  if (surface.kind === 'webhook') return `webhook:${surface.endpoint}`;
  return `telegram:${surface.botId ? `${surface.botId}/` : ''}${surface.chatId}`;
}
