/** Windows keeps these names for devices, whatever follows the dot. */
const DEVICE = /^(?:con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/i;

/** A name that any file system takes, and that leads into no other folder. */
export function safeName(name: string): string {
  return name.replace(/^\.|[^\p{L}\p{N}_.-]/gu, '_').replace(DEVICE, '$&_');
}
