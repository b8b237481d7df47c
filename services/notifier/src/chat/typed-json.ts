/**
 * Chat apps curl the quotes that people type, and people put JSON in a block of code. This undoes both
 * where that makes a JSON object of what was none, and leaves any other text as it is.
 */
export function typedJson(text: string): string {
  const bare = text
    .trim()
    .replace(/^(`{1,3})(?:json)?([^`][^]*)\1$/, '$2')
    .trim();
  if (!bare.startsWith('{')) return text;
  return [bare, bare.replaceAll(/[“”]/g, '"')].find(isJson) ?? text;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
