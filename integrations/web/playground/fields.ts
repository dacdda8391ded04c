// A form for the settings that users try first. It only edits the settings' text, which stays the one source.

import schema from "../../../docs/settings.schema.json" with { type: "json" };
import { h, select } from "../viewer/dom.ts";

/** Each key's label, and what a choice means when the key is not set. A list of globs has no `unset`. */
const FIELDS = {
  preset: { label: "Preset", unset: "balanced" },
  goal: { label: "Goal", unset: "size" },
  panics: { label: "Panics", unset: "keep" },
  host: { label: "Host", unset: "any" },
  "keep-exports": { label: "Keep exports" },
  "remove-exports": { label: "Remove exports" },
} as const;

export type Key = keyof typeof FIELDS;
export const KEYS = Object.keys(FIELDS) as Key[];

/** The strings that each key holds in the text. */
export type Values = Partial<Record<Key, string[]>>;

/** As `src/fields.rs` reads it. With no words, the key is removed. */
export interface Assignment {
  key: Key;
  words: string[];
  is_list: boolean;
}

export class Fields {
  readonly elements: HTMLElement[] = [];
  readonly #controls = new Map<Key, HTMLInputElement | HTMLSelectElement>();

  constructor(assign: (assignment: Assignment) => void) {
    for (const key of KEYS) {
      const control = createControl(key, assign);
      Object.assign(control, { id: key, title: `${key}: ${schema.$defs.keys.properties[key].description}` });
      this.#controls.set(key, control);
      this.elements.push(h("label", { htmlFor: key }, FIELDS[key].label), control);
    }
  }

  /** Without values, as when the text has a mistake, the form is disabled. */
  show(values: Values | undefined): void {
    for (const [key, control] of this.#controls) {
      control.disabled = !values;
      const isBeingTyped = control instanceof HTMLInputElement && control === document.activeElement;
      if (values && !isBeingTyped) control.value = values[key]?.join(" ") || unsetOf(key);
    }
  }
}

function unsetOf(key: Key): string {
  const field = FIELDS[key];
  return "unset" in field ? field.unset : "";
}

function createControl(key: Key, assign: (assignment: Assignment) => void) {
  const property = schema.$defs.keys.properties[key];
  if ("enum" in property) {
    const words = property.enum.includes(unsetOf(key)) ? property.enum : [unsetOf(key), ...property.enum];
    return select(FIELDS[key].label, Object.fromEntries(words.map((it) => [it, it])), (word) =>
      assign({ key, words: property.enum.includes(word) ? [word] : [], is_list: false }),
    );
  }
  const input = h("input", { placeholder: "globs: run test_*", spellcheck: false, autocapitalize: "off", autocomplete: "off" });
  input.onchange = () => assign({ key, words: input.value.match(/\S+/g) ?? [], is_list: true });
  return input;
}
