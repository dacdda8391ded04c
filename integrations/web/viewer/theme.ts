import { select } from "./dom.ts";

export function themeChooser(): HTMLElement {
  return select("Theme", { "light dark": "System theme", light: "Light", dark: "Dark" }, (scheme) => {
    document.documentElement.style.colorScheme = scheme;
  });
}
