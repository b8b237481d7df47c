/** What a comment has in backticks or in quotes. */
const LITERAL = /(`[^`]+`|"[^"`]*")/;

/** An underscore within a word means nothing to Markdown. */
const MARKUP = /[\\`*<[\]~&$]|(?<![a-z\d])_|_(?![a-z\d])|^[#>+-]/gi;

/** A comment as Markdown that reads as it was written, with its literals as code. */
export function prose(comment: string): string {
  const paragraphs = comment.trim().split(/\s*\n\s*\n\s*/);
  return paragraphs.map((lines) => paragraph(lines.replace(/\s*\n\s*/g, ' '))).join('\n\n');
}

function paragraph(text: string): string {
  const pieces = text.split(LITERAL).map((piece, index) => {
    if (index % 2 === 0) return piece.replace(MARKUP, '\\$&');
    return piece.startsWith('`') ? piece : code(piece);
  });
  return pieces.join('');
}

export function code(text: string): string {
  return `\`${text}\``;
}

export function codeBlock(language: string, text: string): string {
  return ['```' + language, text, '```'].join('\n');
}

/** The sentence that lists the values which a field or an option takes. */
export function oneOf(choices: readonly unknown[]): string {
  return `It is one of ${choices.map((choice) => code(String(choice))).join(', ')}.`;
}

export function link(text: string, place: string | undefined): string {
  return place === undefined ? text : `[${text}](${place})`;
}

export function table(heads: string[], rows: string[][]): string {
  const cell = (text: string) => text.replaceAll('|', '\\|').replaceAll('\n', '<br>');
  const lines = [heads, heads.map(() => '---'), ...rows];
  return lines.map((cells) => `| ${cells.map(cell).join(' | ')} |`).join('\n');
}

/** The anchor that GitHub gives to a heading of names and dots. */
export function anchorOf(heading: string): string {
  return heading.replaceAll('.', '').toLowerCase();
}

/** A whole page, under a note that says where its words are kept. */
export function page(source: string, blocks: string[]): string {
  const notice = `<!-- \`npm run generate\` writes this page from ${source}. Make your change there. -->`;
  return [notice, ...blocks].filter(Boolean).join('\n\n');
}
