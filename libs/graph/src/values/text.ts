/** Putting a run of combining marks in order takes time that grows with its square. */
const LONG_RUN_OF_MARKS = /\p{M}{30}(?=\p{M})/gu;

/** NFC, in linear time: a long run of marks is broken up, as in Unicode's stream-safe format. */
export function normalized(text: string): string {
  return (text.length > 30 ? text.replace(LONG_RUN_OF_MARKS, '$&\u034f') : text).normalize('NFC');
}

/** Text in the form in which it is compared. */
export function comparable(text: string, ignoreCase: boolean): string {
  // Through both cases, so that "ß" meets "SS" and a final sigma meets a medial one.
  return normalized(ignoreCase ? text.toLowerCase().toUpperCase() : text);
}

/** Code points after NFC, so that "São" is 3 long however it was typed. */
export function countCharacters(text: string): number {
  return normalized(text).replace(/[\u{10000}-\u{10ffff}]/gu, '_').length;
}
