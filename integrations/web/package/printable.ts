/** Spells out the characters that would steer a terminal, or reorder the text round them. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (it) => `\\u{${it.charCodeAt(0).toString(16)}}`);
}
