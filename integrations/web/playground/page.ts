// The elements of index.html.

const find = <Kind = HTMLElement>(id: string) => document.getElementById(id) as Kind;

export const page = {
  masthead: find("masthead"),
  file: find<HTMLInputElement>("file"),
  examples: find("examples"),
  copy: find("copy"),
  gutter: find("gutter"),
  settings: find<HTMLTextAreaElement>("settings"),
  mistake: find("mistake"),
  profile: find<HTMLInputElement>("profile"),
  pgo: find<HTMLInputElement>("pgo"),
  optimize: find("optimize"),
  cancel: find("cancel"),
  progress: find<HTMLProgressElement>("progress"),
  status: find("status"),
  failure: find("failure"),
  result: find("result"),
  welcome: find("welcome"),
  outcome: find("outcome"),
  name: find("name"),
  download: find("download"),
};
