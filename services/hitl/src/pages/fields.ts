import { typedText, type FieldViolation, type FormField } from '@penstock/api';
import { isJsonObject, ownMember, parseJson } from '@penstock/json';
import { pathOf } from '../answers/typed-data';
import { isAbout } from '../requests/data-schema';
import { html, type Html } from './html';

/** What a field holds before anyone types: its part of some data, or else its default. */
export function startingText({ name, fallback }: FormField, dataJson: string | undefined): string {
  const data = parseJson(dataJson || '{}');
  const given = isJsonObject(data) ? ownMember(data, name) : undefined;
  return typedText((given === undefined ? fallback : given) ?? '');
}

/** A browser drops a line break that starts a text area, so there is one to drop. */
export function textArea(name: string, text: string, placeholder = ''): Html {
  const content = `\n${text}`;
  return html`<textarea name="${name}" rows="3" placeholder="${placeholder}">${content}</textarea>`;
}

/** A field that is left empty gets its default, so an empty one shows that default. */
export function inputFor(
  field: FormField,
  name: string,
  text: string,
  violations: FieldViolation[],
): Html {
  const { label, description, isRequired, type } = field;
  const fallback = startingText(field, undefined);
  const choices = (field.choices ?? (type === 'boolean' ? [true, false] : undefined))?.map(
    typedText,
  );
  const options = choices?.map((choice) => {
    const shown = (type === 'boolean' && { true: 'Yes', false: 'No' }[choice]) || choice;
    const isChosen = choice === (text || fallback);
    return html`<option value="${choice}" ${isChosen && 'selected'}>${shown}</option>`;
  });
  const control = choices
    ? html`<select name="${name}">
        ${!choices.includes(fallback) && html`<option></option>`} ${options}
      </select>`
    : type === 'json' || text.includes('\n')
      ? textArea(name, text, fallback)
      : html`<input name="${name}" value="${text}" placeholder="${fallback}" />`;
  const problems = violations
    .filter((each) => isAbout(each, pathOf(field)))
    .map(({ message }) => html`<span class="problem">${message}</span>`);
  return html`<label>
    ${label}${!isRequired && ' (optional)'} <span class="quiet">${description}</span>
    ${control}${problems}
  </label>`;
}
