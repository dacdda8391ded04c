import { select } from "./dom.ts";

export function themeChooser(): HTMLElement {
  const chooser = select("Theme", { "light dark": "System theme", light: "Light", dark: "Dark" }, () => {
    document.documentElement.style.colorScheme = chooser.value;
  });
  return chooser;
}
