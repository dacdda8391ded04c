// Ties the page's controls to the actions, and the state to the page.

import { button, copy, fill, h } from "../viewer/dom.ts";
import { Memo } from "../viewer/memo.ts";
import { themeChooser } from "../viewer/theme.ts";
import { Viewer } from "../viewer/viewer.ts";
import { Actions } from "./actions.ts";
import { Fields } from "./fields.ts";
import { onDrop, onFileChosen } from "./files.ts";
import { page } from "./page.ts";
import { Renderer } from "./render.ts";
import { type Click, type Settings, type State, Store } from "./state.ts";
import { keep, restore } from "./storage.ts";

/** File names, filled in by the build. */
declare const EXAMPLES: string[];

const START: State = {
  settings: {
    text: '[package.metadata.inline]\n# size, balanced or speed\npreset = "size"\nnames = "strip"\n',
    profile: "",
  },
  clicks: [],
  check: { values: { preset: ["size"] } },
  activity: { kind: "idle", note: "" },
};

const isKept = new Memo(
  (settings: Settings, clicks: Click[]) => settings === START.settings || keep({ settings, clicks }),
);
const store = new Store({ ...START, ...restore() }, (state) => {
  page.unsaved.hidden = isKept.get(state.settings, state.clicks);
  renderer.render(state);
});
const actions = new Actions(store);
const viewer = new Viewer((rule) => actions.steer(rule));
const fields = new Fields((assignment) => void actions.assign(assignment));
const renderer = new Renderer(viewer, fields, (profile) => actions.edit({ profile }));

page.form.append(...fields.elements);
page.result.append(viewer.element);
page.masthead.append(themeChooser());
const examples = EXAMPLES.map((name) => button(name.replace(/\.wasm$/, ""), () => actions.openExample(name)));
fill(page.examples, h("span", "muted", "Examples"), ...examples);

onDrop((file) => actions.open(file));
onFileChosen(page.file, (file) => actions.open(file));
onFileChosen(page.pgo, (file) => actions.choosePgo(file));
page.removePgo.onclick = () => actions.choosePgo(undefined);
page.settings.oninput = () => actions.edit({ text: page.settings.value });
page.settings.onscroll = () => (page.gutter.scrollTop = page.settings.scrollTop);
page.profile.oninput = () => actions.edit({ profile: page.profile.value });
page.optimize.onclick = page.refresh.onclick = () => actions.optimize();
page.cancel.onclick = () => actions.cancel();
page.dismiss.onclick = () => actions.dismiss();
page.undo.onclick = () => actions.undo();
page.copy.onclick = () => copy(page.copy, store.state.settings.text, () => page.settings.select());
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  actions.optimize();
});

store.update({});
if (store.state.settings !== START.settings) actions.checkQuietly();
