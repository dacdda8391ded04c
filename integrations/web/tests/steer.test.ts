// How a click on Force or Forbid edits the settings.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as engine from "../generated/engine.js";
import { encodeRequest } from "../package/request.ts";
import type { Report } from "../package/types.ts";
import type { CallRule, Inline } from "../viewer/call-rule.ts";
import { built, program } from "./setup.ts";

engine.initSync({ module: readFileSync(join(built.playground, "inline-opt.wasm")) });

const DIRECT = { caller: "run", callee: "helper", site: 0 };
const INDIRECT = { callee: "helper", site: 0 };
const KEYS = 'caller = "run"\ncallee = "helper"\nsite = 0\ninline = "always"\n';

const steer = (text: string, rule: CallRule) =>
  JSON.parse(engine.steer(text, "release", JSON.stringify(rule))) as { text: string; previous: Inline | null };
const click = (text: string, inline: Inline) => steer(text, { ...DIRECT, inline }).text;

test("the rule goes in the table that suits the file", () => {
  for (const [text, table] of [
    ["preset = 'balanced' # for now\n", ""],
    ["[package.metadata.inline]\npreset = 'size'\n", "package.metadata.inline."],
    ["[workspace.metadata.inline]\npreset = 'size'\n", "workspace.metadata.inline."],
    ["[[profile.release.rule]]\ninline = 'never'\n", "profile.release."],
  ]) {
    assert.equal(click(text, "always"), `${text}\n[[${table}rule]]\n${KEYS}`);
  }
  assert.equal(click("# nothing yet", "always"), `# nothing yet\n[[package.metadata.inline.rule]]\n${KEYS}`);
});

test("the rule beats the others, however they are written", () => {
  const wasm = readFileSync(program());
  const reasons = (text: string) => {
    const request = encodeRequest({ config: text, profile: "release" });
    const { decisions } = JSON.parse(engine.optimize(wasm, request, undefined, true).report("")) as Report;
    return ["helper", "tiny"].map((callee) => decisions.findLast((it) => it.callee === callee)?.reason);
  };
  for (const text of [
    "rule = [{ inline = 'never' }]",
    "\uFEFF[[rule]]\r\ninline = 'never'\r\n",
    "[package.metadata]\ninline = { rule = [{ inline = 'never' }] }",
    "package = { metadata = { inline = { profile.release.rule = [{ inline = 'never' }] } } }",
    "[package]\nname = 'a'\nmetadata.inline.rule = [{ inline = 'never' }]\n[dependencies]",
    "[package]\nname = 'a'\n[[workspace.metadata.inline.rule]]\ninline = 'never'",
    `[[rule]]\n${KEYS}\n[[rule]]\ninline = 'never'`,
  ]) {
    assert.deepEqual(reasons(click(text, "always")), ["forced", "forbidden"], text);
  }
});

test("a second click replaces the first, and can be taken back", () => {
  for (const text of ["rounds = 2\n", "[package.metadata.inline]\nnever = ['f']\n"]) {
    for (const call of [DIRECT, INDIRECT]) {
      const forbidden = steer(text, { ...call, inline: "never" });
      const forced = steer(forbidden.text, { ...call, inline: "always" });
      assert.deepEqual([forbidden.previous, forced.previous], [null, "never"]);
      assert.equal(forced.text, steer(text, { ...call, inline: "always" }).text);
      assert.match(forced.text, call === DIRECT ? /inline = "always"/ : /always = \["helper"]/);
      assert.equal(steer(forced.text, call).text, text);
    }
  }
});

test("what the user has added to a rule stays", () => {
  const extended = `${click("rounds = 2", "always")}depth = 3\n`;
  assert(click(extended, "never").startsWith(extended));
  const commented = `# hot\n[[rule]]\n${KEYS.trimEnd()} # measured\n`;
  assert.equal(click(commented, "never"), commented.replace("always", "never"));
});
