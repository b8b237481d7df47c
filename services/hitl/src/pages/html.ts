import { escapeFor } from '@penstock/graph';

/** Text that is markup already. */
export class Html {
  constructor(readonly text: string) {}
}

type Part = Html | string | false | undefined | Part[];

/** Whatever is put in is escaped, unless it was made here. */
export function html(literals: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(String.raw({ raw: literals }, ...parts.map(printed)));
}

function printed(part: Part): string {
  if (Array.isArray(part)) return part.map(printed).join('');
  return part instanceof Html ? part.text : escapeFor('html', part || '');
}

const STYLE = new Html(`
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
  body { margin: 0; background: light-dark(#f4f5f7, #16181d); }
  main { max-width: 36rem; margin: 2rem auto; padding: 1.5rem; border-radius: 0.5rem;
    background: Canvas; overflow-wrap: anywhere; }
  h1 { margin: 0 0 0.5rem; font-size: 1.4rem; line-height: 1.3; }
  .message { white-space: pre-wrap; }
  .quiet { color: light-dark(#59616e, #a4abb8); font-size: 0.9rem; }
  .notice { padding: 0.6rem 0.8rem; border-left: 4px solid #1f6feb; background: #1f6feb1a; }
  .notice.fault { border-color: #cf222e; background: #cf222e1a; }
  .problem { color: light-dark(#b31d28, #ff8a8a); }
  pre { margin: 0.3rem 0; padding: 0.5rem 0.8rem; background: #8b949e1f; white-space: pre-wrap; }
  label, fieldset { display: block; margin: 1rem 0; }
  fieldset { padding: 0; border: 0; }
  fieldset label { margin: 0.3rem 0; }
  input:not([type='checkbox']), select, textarea { display: block; box-sizing: border-box;
    width: 100%; margin-top: 0.2rem; padding: 0.5rem; font: inherit; }
  button { margin: 0 0.5rem 0.5rem 0; padding: 0.6rem 1.2rem; border: 1px solid #8b949e;
    border-radius: 0.4rem; font: inherit; cursor: pointer; }
  button.primary { border-color: #1a7f37; background: #1a7f37; color: white; }
  a.open { display: inline-block; padding: 0.6rem 1.2rem; border-radius: 0.4rem;
    background: #0f6e84; color: white; text-decoration: none; }
  button.danger { border-color: #cf222e; background: #cf222e; color: white; }
`);

export function page(title: string, body: Html): string {
  const { text } = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title}</title>
        <style>
          ${STYLE}
        </style>
      </head>
      <body>
        <main>
          <h1>${title}</h1>
          ${body}
        </main>
      </body>
    </html>`;
  return text;
}
