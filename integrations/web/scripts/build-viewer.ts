// `node build-viewer.ts FILE`: writes the page that `--report x.html` puts its data in.

import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";

import { bundled } from "./bundle.ts";
import { notices } from "./notices.ts";

const script = notices() + (await bundled("viewer/report.ts"));
const style = await bundled("viewer/viewer.css");
const hash = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

writeFileSync(
  process.argv[2],
  `<!doctype html>
<!-- Built from integrations/web/viewer by \`cargo xtask web viewer\`. -->
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}">
<title>inline-opt report</title>
<style>${style}</style>
<body>
<noscript>This report needs JavaScript.</noscript>
<!--data-->
<script type="module">${script}</script>
</body>
</html>
`,
);
